// Shapes of control flow that drivers get wrong unless they are steered, and views and loads whose
// memory is easy to mistake.
// RUN: same-as-plain %s
// RUN: pragmata-opt %s --pragmata-seal | pragmata explain - --format json | grep -c '"directive"' | grep -x 10
// DEVICE: same-on-device %s %d

memref.global @table : memref<8xi64> = dense<[1, 9, 9, 2, 11, 4, 8, 3]>

func.func @show(%a: memref<8xi64>) {
  %v = affine.vector_load %a[0] : memref<8xi64>, vector<8xi64>
  vector.print %v : vector<8xi64>
  return
}

// Lanes leave the loop at different times, each with what it loaded last.
func.func @search(%a: memref<8xi64>, %out: memref<8xi64>) {
  %c1 = arith.constant 1 : index
  %limit = arith.constant 7 : i64
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to 8 {
      %end:2 = scf.while (%j = %i) : (index) -> (index, i64) {
        %x = memref.load %a[%j] : memref<8xi64>
        %goes_on = arith.cmpi sgt, %x, %limit : i64
        scf.condition(%goes_on) %j, %x : index, i64
      } do {
      ^bb0(%j: index, %x: i64):
        %next = arith.addi %j, %c1 : index
        scf.yield %next : index
      }
      memref.store %end#1, %out[%i] : memref<8xi64>
    }
  }
  return
}

func.func @barrier_in_branches(%a: memref<8xi64>, %out: memref<8xi64>) -> i64 {
  %zero = arith.constant 0 : i64
  %three = arith.constant 3 : i64
  %eight = arith.constant 8 : i64
  %sum = memref.alloca() : memref<i64>
  memref.store %zero, %sum[] : memref<i64>
  oacc.parallel_loop [gang, num_gangs(3), num_workers(2), reduction(add: %sum : memref<i64>)] {
    affine.for %i = 0 to 8 {
      %x = memref.load %a[%i] : memref<8xi64>
      %is_small = arith.cmpi slt, %x, %three : i64
      %part = scf.if %is_small -> i64 {
        %y = memref.load %out[%i] : memref<8xi64>
        scf.yield %y : i64
      } else {
        %is_large = arith.cmpi sgt, %x, %eight : i64
        %inner = scf.if %is_large -> i64 {
          oacc.loop [worker] {
            affine.for %j = 0 to 5 {
            }
          }
          scf.yield %three : i64
        } else {
          %old = memref.load %out[%i] : memref<8xi64>
          %new = arith.addi %old, %x : i64
          memref.store %new, %out[%i] : memref<8xi64>
          scf.yield %old : i64
        }
        scf.yield %inner : i64
      }
      %so_far = memref.load %sum[] : memref<i64>
      %more = arith.addi %so_far, %part : i64
      memref.store %more, %sum[] : memref<i64>
    }
  }
  %total = memref.load %sum[] : memref<i64>
  return %total : i64
}

// The loads ahead of the loop see the device's values.
func.func @bound_from_device(%out: memref<8xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %count = memref.alloc() : memref<index>
  memref.store %c1, %count[] : memref<index>
  oacc.data [copy(%count : memref<index>, %out : memref<8xi64>)] {
    oacc.serial {
      memref.store %c6, %count[] : memref<index>
    }
    oacc.parallel_loop [gang, vector] {
      %n = memref.load %count[] : memref<index>
      %x = arith.index_cast %n : index to i64
      scf.for %i = %c0 to %n step %c1 {
        memref.store %x, %out[%i] : memref<8xi64>
      }
    }
  }
  return
}

func.func @beyond_a_view(%a: memref<8xi64>, %out: memref<8xi64>) {
  %few = memref.subview %a[3] [2] [1] : memref<8xi64> to memref<2xi64, strided<[1], offset: 3>>
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to 8 {
      %all = memref.reinterpret_cast %few to offset: [0], sizes: [8], strides: [1] : memref<2xi64, strided<[1], offset: 3>> to memref<8xi64>
      %x = memref.load %all[%i] : memref<8xi64>
      memref.store %x, %out[%i] : memref<8xi64>
    }
  }
  %base, %offset, %size, %stride = memref.extract_strided_metadata %a : memref<8xi64> -> memref<i64>, index, index, index
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 1 to 8 {
      %one = memref.reinterpret_cast %base to offset: [%i], sizes: [], strides: [] : memref<i64> to memref<i64, strided<[], offset: ?>>
      %x = memref.load %one[] : memref<i64, strided<[], offset: ?>>
      %y = memref.load %out[%i] : memref<8xi64>
      %z = arith.muli %x, %y : i64
      memref.store %z, %out[%i] : memref<8xi64>
    }
  }
  return
}

func.func @compare_extended(%a: memref<8xi64>, %out: memref<8xi64>) {
  %four = arith.constant 4 : i32
  %low = arith.constant -2 : i64
  %high = arith.constant 5 : i64
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to 8 {
      %x = memref.load %a[%i] : memref<8xi64>
      %narrow = arith.trunci %x : i64 to i32
      %signed = arith.subi %narrow, %four : i32
      %wide = arith.extsi %signed : i32 to i64
      %is_low = arith.cmpi slt, %wide, %low : i64
      %is_high = arith.cmpi sgt, %wide, %high : i64
      %above = arith.select %is_low, %low, %wide : i64
      %within = arith.select %is_high, %high, %above : i64
      memref.store %within, %out[%i] : memref<8xi64>
    }
  }
  return
}

func.func @corners(%huge: f64, %bit: i1) attributes {no_inline} {
  %sum, %low, %carry = oacc.serial -> (f64, i1, i1) {
    %least = arith.constant 0xFFF0000000000000 : f64
    %fused = math.fma %huge, %huge, %least : f64
    %l, %c = arith.addui_extended %bit, %bit : i1, i1
    oacc.yield %fused, %l, %c : f64, i1, i1
  }
  vector.print %sum : f64
  vector.print %low : i1
  vector.print %carry : i1
  return
}

func.func @main() {
  %a = memref.get_global @table : memref<8xi64>
  %out = memref.alloc() : memref<8xi64>
  func.call @search(%a, %out) : (memref<8xi64>, memref<8xi64>) -> ()
  func.call @show(%out) : (memref<8xi64>) -> ()
  %total = func.call @barrier_in_branches(%a, %out) : (memref<8xi64>, memref<8xi64>) -> i64
  vector.print %total : i64
  func.call @bound_from_device(%out) : (memref<8xi64>) -> ()
  func.call @show(%out) : (memref<8xi64>) -> ()
  func.call @beyond_a_view(%a, %out) : (memref<8xi64>, memref<8xi64>) -> ()
  func.call @show(%out) : (memref<8xi64>) -> ()
  func.call @compare_extended(%a, %out) : (memref<8xi64>, memref<8xi64>) -> ()
  func.call @show(%out) : (memref<8xi64>) -> ()
  %huge = arith.constant 1.0e300 : f64
  %true = arith.constant true
  func.call @corners(%huge, %true) : (f64, i1) -> ()
  return
}
