// Only what lives across the turn is repeated. Under 1F1B that is at most once for each stage.
// DEFINE: %{plan} = --plan-memory --verify-schedule | FileCheck %s
// RUN: sed s/COUNT/1/ %s | stepc-opt --schedule-pipeline %{plan} -DARENA=3072 --check-prefix=ARENA
// RUN: sed s/COUNT/2/ %s | stepc-opt --schedule-pipeline %{plan} -DARENA=6144 --check-prefixes=ARENA,SLOTS
// RUN: sed s/COUNT/3/ %s | stepc-opt --schedule-pipeline %{plan} -DARENA=6144 --check-prefixes=ARENA,SLOTS
// RUN: sed s/COUNT/999/ %s | stepc-opt --schedule-pipeline %{plan} -DARENA=6144 --check-prefixes=ARENA,SLOTS
// RUN: sed s/COUNT/8/ %s | stepc-opt --schedule-pipeline=schedule=f-then-b \
// RUN:   %{plan} -DARENA=18432 --check-prefixes=ARENA,SLOTS

train.mesh stage = 2

// ARENA: @first stage 0 arena [[ARENA]] (
// SLOTS-COUNT-2: stride 1024
// SLOTS-NOT: stride
// SLOTS: @last
exec.program @first stage 0(%x: !exec.view<256xf32>) {
  exec.micro_batches COUNT {
    %early = exec.alloc : <256xf32>
    %scratch = exec.alloc : <256xf32>
    %kept = exec.alloc : <256xf32>
    exec.copy %x into %early : <256xf32>
    exec.copy %early into %scratch : <256xf32>
    exec.copy %scratch into %kept : <256xf32>
    %out = exec.send %kept to 1 over "stage" : <256xf32>
    exec.turn
    %gradient = exec.alloc : <256xf32>
    %late = exec.alloc : <256xf32>
    %in = exec.receive %gradient from 1 over "stage" : <256xf32>
    exec.wait %in
    exec.copy %gradient into %late : <256xf32>
    exec.wait %out
  }
}

exec.program @last stage 1(%x: !exec.view<256xf32>) {
  exec.micro_batches COUNT {
    %y = exec.alloc : <256xf32>
    %in = exec.receive %y from 0 over "stage" : <256xf32>
    exec.wait %in
    exec.turn
    %out = exec.send %y to 0 over "stage" : <256xf32>
    exec.wait %out
  }
}
