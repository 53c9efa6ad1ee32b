// RUN: stepc-opt %s --shard-optimizer --verify-diagnostics

train.mesh data = 2
// expected-error @+1 {{cannot have its optimizer sharded; only a train.step can}}
exec.program @too_late() {
}
