#include "compiler/report/prediction.h"

#include "dialects/train/step_ops.h"

namespace stepc {

namespace json = llvm::json;

// llvm::json finds these by argument-dependent lookup.
static json::Value toJSON(const Work& work) {
  return json::Object{{"flops", work.flops}, {"bytes", work.bytes}};
}

static bool fromJSON(const json::Value& value, Work& work, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("flops", work.flops) && fields.map("bytes", work.bytes);
}

static json::Value toJSON(const Timeline::Collective& collective) {
  return json::Object{{"bytes", collective.bytes},
                      {"axis", json::fixUTF8(collective.axis)},
                      {"group_size", collective.groupSize},
                      {"before_start", collective.beforeStart},
                      {"before_wait", collective.beforeWait},
                      {"started_before_wait", collective.startedBeforeWait}};
}

static bool fromJSON(const json::Value& value, Timeline::Collective& collective, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("bytes", collective.bytes) && fields.map("axis", collective.axis) &&
         fields.map("group_size", collective.groupSize) &&
         fields.map("before_start", collective.beforeStart) &&
         fields.map("before_wait", collective.beforeWait) &&
         fields.map("started_before_wait", collective.startedBeforeWait);
}

json::Value toJson(const Timeline& timeline) {
  return json::Object{{"collectives", timeline.collectives}, {"total", timeline.total}};
}

llvm::Expected<Timeline> timelineFromJson(const json::Value& value) {
  json::Path::Root root("timeline");
  json::ObjectMapper fields(value, root);
  Timeline timeline;
  if (fields && fields.map("collectives", timeline.collectives) &&
      fields.map("total", timeline.total)) {
    return timeline;
  }
  return root.getError();
}

json::Object describePrediction(Timeline timeline, const LinkProfile& link, int64_t dataRanks) {
  for (Timeline::Collective& collective : timeline.collectives) {
    if (collective.axis == train::kDataAxis) collective.groupSize = dataRanks;
  }
  Prediction prediction = predict(timeline, link);
  return json::Object{{"link", link.name},
                      {"profile", link.toJson()},
                      {"ranks", dataRanks},
                      {"step_seconds", prediction.computeSeconds + prediction.exposedSeconds},
                      {"compute_seconds", prediction.computeSeconds},
                      {"communication_seconds", prediction.communicationSeconds},
                      {"exposed_seconds", prediction.exposedSeconds}};
}

}  // namespace stepc
