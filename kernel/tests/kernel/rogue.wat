;; A component's core module that breaks the rules in ways that no SDK would let it.
(module
  (import "mortise:types/types@1.0.0" "[method]buffer.size" (func $size (param i32) (result i64)))
  (import "mortise:types/types@1.0.0" "[method]buffer.read" (func $read (param i32 i64 i64 i32)))
  (import "mortise:types/types@1.0.0" "[method]buffer.write" (func $write (param i32 i64 i32 i32)))
  (import "mortise:types/types@1.0.0" "[method]buffer.append" (func $append (param i32 i32 i32)))
  (memory (export "memory") 1)
  (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024))

  ;; Each of these is a `result<u32, error>`: a good one, then an unknown case, an unknown kind of
  ;; error, a message outside memory, and a message that is not UTF-8.
  (data (i32.const 0) "\00\00\00\00\2a\00\00\00")
  (data (i32.const 32) "\07")
  (data (i32.const 64) "\01\00\00\00\63")
  (data (i32.const 96) "\01\00\00\00\00\00\00\00\00\00\00\00\ff\ff\ff\7f")
  (data (i32.const 128) "\01\00\00\00\00\00\00\00\00\01\00\00\02\00\00\00")
  (data (i32.const 256) "\ff\fe")

  ;; Answers with the reply whose number is the first argument.
  (func (export "fixture:probe/probe@1.1.0#add") (param $reply i32) (param i32) (result i32)
    (i32.mul (local.get $reply) (i32.const 32)))

  ;; Misuses a buffer in the way whose number is the input's size.
  (func (export "fixture:probe/probe@1.1.0#crunch") (param $input i32) (param $sums i32) (param $squares i32) (result i32)
    (local $way i32)
    (local.set $way (i32.wrap_i64 (call $size (local.get $input))))
    (if (i32.eq (local.get $way) (i32.const 1)) (then (call $write (local.get $sums) (i64.const 0) (i32.const 0) (i32.const 4096))))
    (if (i32.eq (local.get $way) (i32.const 2)) (then (call $write (local.get $sums) (i64.const -1) (i32.const 0) (i32.const 2))))
    (if (i32.eq (local.get $way) (i32.const 3)) (then (call $write (local.get $input) (i64.const 0) (i32.const 0) (i32.const 1))))
    (if (i32.eq (local.get $way) (i32.const 4)) (then (call $append (local.get $sums) (i32.const 0) (i32.const 1))))
    (if (i32.eq (local.get $way) (i32.const 5)) (then (call $read (local.get $input) (i64.const 0) (i64.const 6) (i32.const 512))))
    (if (i32.eq (local.get $way) (i32.const 6))
      (then (loop (call $append (local.get $squares) (i32.const 0) (i32.const 65536)) (br 0))))
    ;; Any other size gets here, and keeps its loans past the end of the call.
    (i32.const 0)))
