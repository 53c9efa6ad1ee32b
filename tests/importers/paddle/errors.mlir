// Each case damages the program that program.mlir describes.

// RUN: head -c 900 %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=TRUNCATED
// TRUNCATED: the JSON is truncated or damaged

// RUN: echo '{"layers": []}' \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=FOREIGN
// FOREIGN: this JSON is not a Paddle program

// RUN: sed 's/"version":4/"version":5/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=VERSION
// VERSION: unknown version 5 of Paddle's format; stepc reads versions 1 to 4

// RUN: sed 's/"trainable":true/"trainable":false/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=UNTRAINABLE
// UNTRAINABLE: saved with trainable=False

// RUN: sed 's/"blocks"/"rows"/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=BLOCKS
// BLOCKS: must have one region with one block of ops

// RUN: sed '/"1.softplus"/s/"%":12/"%":"12"/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=MALFORMED
// MALFORMED: op 12{{.*}} the op is not written as Paddle writes one

// RUN: sed '/"1.data"/s/\[2,4\]/[-1,4]/g' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=DYNAMIC
// DYNAMIC: 'x' has a dynamic shape

// RUN: sed '/"1.data"/s/\[2,4\]/[2,4000000000000]/g' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=HUGE
// HUGE: no tensor can have the shape [2, 4000000000000]

// RUN: sed '/"1.data"/s/t_f32/t_c64/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: 'x' has the type c64, which is not supported

// RUN: sed 's/1.softplus/1.conv2d/; s/1.multiply/3.mine/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: op 12{{.*}} these Paddle ops are not supported: conv2d, custom_op.mine
// UNKNOWN: op 16{{.*}} note: custom_op.mine is first used here

// RUN: sed '/"1.multiply"/s/"%":17/"%":99/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=UNDEFINED
// UNDEFINED: multiply uses value 99, which is undefined

// RUN: sed '/"1.multiply"/s/"%":17/"%":16/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=MASK
// MASK: value 16, which is undefined or only meant for Paddle's backward pass

// RUN: sed '/"1.multiply"/s/,{"%":17}//' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=OPERANDS
// OPERANDS: multiply: expected 2 operands, not 1

// RUN: sed '/"1.multiply"/s/"%":17/"%":6/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=MIXED
// MIXED: multiply: operand 1 must have the element type of the first

// RUN: sed '/"1.multiply"/s/"%":17/"%":5/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=BROADCAST
// BROADCAST: multiply: operand 1 must broadcast against [2, 6]

// RUN: sed '/"1.unsqueeze"/s/"%":20/"%":6/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=DATA
// DATA: unsqueeze: operand 1 must be known when the step is compiled

// RUN: sed 's/"N":"beta"/"N":"gamma"/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=ATTRIBUTE
// ATTRIBUTE: softplus: the attribute 'beta' must be a number

// RUN: sed 's/-1},"N":"axis"/2},"N":"axis"/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=AXIS
// AXIS: cross_entropy_with_softmax: axis 2 is out of range for rank 2

// RUN: sed '/"1.softplus"/s/\[2,6\]/[2,7]/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=DECLARED
// DECLARED: softplus gives {{.*}}2x6xf32{{.*}}, which is not the type that the program declares

// RUN: sed '/"1.assign_out_"/s/"%":4/"%":2/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=WRITE
// WRITE: assign_out_ writes to an input, a trained parameter

// RUN: sed 's/1.multiply/1.multiply_/; /"1.matmul"/s/"%":18/"%":17/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=SHARED
// SHARED: matmul uses a tensor whose memory was changed through another

// RUN: sed '/"1.fetch"/s/"%":25/"%":19/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=LOGITS
// LOGITS: the first output must be the loss

// RUN: sed 's/"OA":.1,0,1./"OA":[1,1,1]/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=FROZEN
// FROZEN: the loss depends on no parameter that is trained

// RUN: sed 's/"program"/"stepc_update":"module {}",&/' %S/classifier.json \
// RUN:   | not stepc-opt 2>&1 | FileCheck %s --check-prefix=UPDATE
// UPDATE: the update must be one step that takes the loss
