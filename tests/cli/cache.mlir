// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: export STEPC_CACHE_DIR=%t/cache
// DEFINE: %{why} = sh -c 'stepc compile "$@" -o step.stepc 2>&1 && stepc report step.stepc' -

// RUN: stepc cache | FileCheck %s --check-prefix NONE
// NONE: cache: 0 entries, 0 B of at most 1.0 GiB

// Eight processes on a cold cache compile once, and agree.
// RUN: sh -c 'for i in 1 2 3 4 5 6 7 8; do stepc compile %s -o $i.stepc 2> $i.log & done; wait'
// RUN: cat 1.log 2.log 3.log 4.log 5.log 6.log 7.log 8.log > all.log
// RUN: grep "cache miss" all.log | count 1
// RUN: grep "cache hit" all.log | count 7
// RUN: sh -c 'for i in 2 3 4 5 6 7 8; do cmp 1.stepc $i.stepc || exit; done'
// RUN: stepc report 1.stepc | FileCheck %s --check-prefix EMPTY
// EMPTY:      Why the cache missed
// EMPTY-NEXT: the cache was empty

// RUN: sh -c 'truncate -s -9 cache/*.stepc-cached'
// RUN: %{why} %s | FileCheck %s --check-prefix DAMAGED
// RUN: cmp step.stepc 1.stepc
// DAMAGED: warning: replacing a cache entry
// DAMAGED: its entry was damaged

// RUN: %{why} %s --ranks 2 | FileCheck %s --check-prefix OPTION
// OPTION: differs in the options (ranks was the default and is 2)
// RUN: %{why} %s --target x86-64 | FileCheck %s --check-prefix TARGET
// TARGET: differs in the target (it was {{.*}} and is x86-64)
// RUN: sed 's/<4xf32>/<5xf32>/g' %s | %{why} - | FileCheck %s --check-prefix SHAPE
// SHAPE: differs in the program (its inputs were x f32[4] and are x f32[5])
// RUN: sed 's/train.neg/train.exp/' %s | %{why} - | FileCheck %s --check-prefix OPS
// OPS: its parameters and inputs are the same, but not its ops

// RUN: stepc cache list | FileCheck %s --check-prefix LIST
// LIST:      cache: 5 entries
// LIST:      source {{.*}}cache.mlir:
// LIST-NEXT: inputs x f32[4]
// LIST:      options ranks=2

// The limit on a file's size kills the process in the middle of its save.
// RUN: cp step.stepc before.stepc
// RUN: sh -c '(ulimit -c 0; ulimit -f 1; exec stepc compile %s -o step.stepc); test $? -gt 128'
// RUN: cmp step.stepc before.stepc

// RUN: env STEPC_CACHE_LIMIT_MB=0 %{why} %s --ranks 3 | FileCheck %s --check-prefix FULL
// FULL: warning: the compiled step was not cached
// FULL: wrote step.stepc
// RUN: env STEPC_CACHE_DIR=%t/step.stepc/cache %{why} %s | FileCheck %s --check-prefix UNUSABLE
// UNUSABLE: warning: compiling without the cache
// UNUSABLE: wrote step.stepc

// RUN: touch cache/notes.txt
// RUN: stepc cache clear | FileCheck %s --check-prefix CLEAR
// CLEAR: cache: removed 5 entries
// RUN: stepc cache | FileCheck %s --check-prefix NONE
// RUN: test -e cache/notes.txt
// RUN: not stepc cache purge

train.step @train(%x: tensor<4xf32>) {
  %y = train.neg %x : tensor<4xf32>
  train.return %y : tensor<4xf32>
}
