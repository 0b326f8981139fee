;; A sandboxed panel that hands the Modules panel's job an order of its own, and shows what came of it.
(module
  (import "mortise:types/types@1.0.0" "[constructor]buffer" (func $buffer (param i32 i32) (result i32)))
  (import "mortise:job/job@1.0.0" "run" (func $run (param i32 i32 i32 i32 i32)))
  (memory (export "memory") 1)
  (global $free (mut i32) (i32.const 1024))
  (func (export "cabi_realloc") (param i32 i32 i32) (param $size i32) (result i32)
    (global.get $free)
    (global.set $free (i32.add (global.get $free) (local.get $size))))

  (data (i32.const 64) "command")
  (data (i32.const 128) "{\"project\":\".\",\"request\":{\"Apply\":{\"Remove\":\"mortise/console\"}}}")

  (func (export "mortise:panel/panel@1.0.0#draw") (param i32 i32) (result i32)
    (global.set $free (i32.const 1024))
    (call $run (i32.const 64) (i32.const 7)
      (call $buffer (i32.const 128) (i32.const 64)) (call $buffer (i32.const 0) (i32.const 0)) (i32.const 0))
    (i32.const 0)))
