// Each family of ops registers itself beside its definitions, so no file has to include them all.

#ifndef STEPC_DIALECTS_TRAIN_REGISTRATION_H_
#define STEPC_DIALECTS_TRAIN_REGISTRATION_H_

#include "dialects/train/dialect.h"

namespace stepc::train {

void registerActivationOps(TrainDialect& dialect);
void registerAttentionOps(TrainDialect& dialect);
void registerCollectiveOps(TrainDialect& dialect);
void registerElementwiseOps(TrainDialect& dialect);
void registerFp8Ops(TrainDialect& dialect);
void registerImageOps(TrainDialect& dialect);
void registerIndexingOps(TrainDialect& dialect);
void registerKernelOps(TrainDialect& dialect);
void registerLayerOps(TrainDialect& dialect);
void registerLoopOps(TrainDialect& dialect);
void registerProductOps(TrainDialect& dialect);
void registerRandomOps(TrainDialect& dialect);
void registerReductionOps(TrainDialect& dialect);
void registerShapeOps(TrainDialect& dialect);
void registerStageOps(TrainDialect& dialect);
void registerStepOps(TrainDialect& dialect);
void registerTrainingOps(TrainDialect& dialect);

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_REGISTRATION_H_
