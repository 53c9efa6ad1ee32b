#include "passes/execution/attention.h"

#include "dialects/exec/attention_ops.h"
#include "dialects/train/attention.h"

namespace stepc {

using namespace mlir;
using exec::Place;

namespace {

Value rowsOf(ProgramBuilder& builder, Value tensor) {
  Place place = builder.placeOf(tensor);
  return builder.view(exec::hasDenseRows(place.layout) ? place : builder.densePlaceOf(tensor));
}

Value maskOf(ProgramBuilder& builder, const train::Attention& attention) {
  if (!attention.mask) return nullptr;
  ArrayRef<int64_t> given = shapeOf(attention.mask);
  Shape shape(given.empty() ? given : given.drop_back());
  shape.push_back(attention.keyCount());
  Place place = builder.placeOf(attention.mask).broadcastTo(shape);
  return builder.view(exec::hasDenseRows(place.layout) ? place : builder.duplicate(place));
}

/// `further` are the operands after those that both directions have.
template <typename Command, typename Op, typename... Views>
void createCommand(ProgramBuilder& builder, Op op, Views... further) {
  Value query = rowsOf(builder, op.getQuery());
  Value key = rowsOf(builder, op.getKey());
  Value value = rowsOf(builder, op.getValue());
  Value mask = maskOf(builder, train::Attention(op));
  Value randomKey = op.getRandomKey() ? rowsOf(builder, op.getRandomKey()) : Value();
  builder.create<Command>(query, key, value, mask, randomKey, op.getScaleAttr(), op.getCausalAttr(),
                          op.getDropoutAttr(), further...);
}

}  // namespace

void convertAttention(ProgramBuilder& builder, train::AttentionOp op) {
  createCommand<exec::AttentionOp>(builder, op, builder.allocate(op).buffer);
}

void convertAttention(ProgramBuilder& builder, train::AttentionGradOp op) {
  Value output = rowsOf(builder, op.getOutput());
  Value dOutput = rowsOf(builder, op.getOutputGradient());
  Value dQuery = builder.allocate(op.getQueryGradient()).buffer;
  Value dKey = builder.allocate(op.getKeyGradient()).buffer;
  Value dValue = builder.allocate(op.getValueGradient()).buffer;
  createCommand<exec::AttentionGradOp>(builder, op, output, dOutput, dQuery, dKey, dValue);
}

}  // namespace stepc
