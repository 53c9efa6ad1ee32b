// Between two gradients' allreduces stand one on another axis, one with another reduction, and one
// that depends on the first gradient's. None of the three may share the first one's bucket.

// RUN: stepc-opt %s --stepc-pipeline -o %t
// RUN: stepc-interpret %t --input 'x=1;2;3;4' | FileCheck %s
// RUN: FileCheck %s --check-prefix KINDS < %t
// RUN: sed 's/data = 2, model = 2/data = 3, model = 1/' %s > %t.3
// RUN: stepc-opt %t.3 --stepc-pipeline | stepc-compare %t.3 -
// RUN: sed 's/data = 2, model = 2/data = 1, model = 2/' %s > %t.2
// RUN: stepc-opt %t.2 --stepc-pipeline | stepc-compare %t.2 -

// CHECK:      rank 0 result 0 = [10]
// CHECK-NEXT: rank 0 result 1 = [3]
// CHECK-NEXT: rank 0 result 2 = [3]
// CHECK-NEXT: rank 0 result 3 = [40]
// CHECK-NEXT: rank 0 result 4 = [-4]
// CHECK:      rank 3 result 0 = [20]
// CHECK-NEXT: rank 3 result 1 = [7]
// CHECK-NEXT: rank 3 result 2 = [4]
// CHECK-NEXT: rank 3 result 3 = [120]
// CHECK-NEXT: rank 3 result 4 = [-6]

// KINDS-DAG: exec.allreduce sum %{{.*}} over "model"
// KINDS-DAG: exec.allreduce max %{{.*}} over "data"
// KINDS-DAG: exec.allreduce sum %{{.*}} over "data"
// KINDS-DAG: exec.allreduce sum %{{.*}} over "data"

!vector = tensor<1xf32>
train.mesh data = 2, model = 2
train.step @train(%x: !vector) {
  %square = train.mul %x, %x : !vector
  %first = train.allreduce sum %square over "data" : !vector
  %other_axis = train.allreduce sum %x over "model" : !vector
  %other_reduction = train.allreduce max %x over "data" : !vector
  %scaled = train.mul %first, %x : !vector
  %dependent = train.allreduce sum %scaled over "data" : !vector
  %negated = train.neg %x : !vector
  %second = train.allreduce sum %negated over "data" : !vector
  train.return %first, %other_axis, %other_reduction, %dependent, %second
      : !vector, !vector, !vector, !vector, !vector
}
