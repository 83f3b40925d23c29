// A loop with iter_args hands on the result of all its gangs, wherever that is used.
// RUN: same-as-plain %s
// DEVICE: same-on-device %s %d

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %n = arith.constant 1001 : index
  %seven = arith.constant 7 : index

  // Out of a combined construct, with arithmetic behind the loop and a value that never changes.
  %sum, %most, %same = oacc.parallel_loop [gang, vector, num_gangs(5)] -> (index, index, index) {
    %r:3 = scf.for %i = %c0 to %n step %c3 iter_args(%s = %seven, %m = %c0, %k = %seven) -> (index, index, index) {
      %less = arith.subi %s, %i : index
      %x = arith.remui %i, %seven : index
      %greater = arith.cmpi sgt, %x, %m : index
      %larger = arith.select %greater, %x, %m : index
      scf.yield %less, %larger, %k : index, index, index
    }
    %twice = arith.addi %r#0, %r#0 : index
    oacc.yield %twice, %r#1, %r#2 : index, index, index
  }
  vector.print %sum : index
  vector.print %most : index
  vector.print %same : index

  // Within the construct, where the next gang loop needs the total.
  %out = memref.alloc(%n) : memref<?xindex>
  %total = oacc.parallel -> index {
    %last = scf.for %round = %c0 to %c3 step %c1 iter_args(%start = %c1) -> index {
      %r = oacc.loop [gang] -> index {
        %t = scf.for %i = %c0 to %n step %c1 iter_args(%s = %start) -> index {
          %row = oacc.loop [vector] -> index {
            %u = scf.for %j = %c0 to %i step %c1 iter_args(%p = %s) -> index {
              %q = arith.addi %p, %j : index
              scf.yield %q : index
            }
            oacc.yield %u : index
          }
          scf.yield %row : index
        }
        oacc.yield %t : index
      }
      oacc.loop [gang] {
        scf.for %i = %c0 to %n step %c1 {
          memref.store %r, %out[%i] : memref<?xindex>
        }
      }
      scf.yield %r : index
    }
    oacc.yield %last : index
  }
  vector.print %total : index
  %end = arith.subi %n, %c1 : index
  %stored = memref.load %out[%end] : memref<?xindex>
  vector.print %stored : index

  // A sum of no terms keeps the sign of its zero.
  %minus_zero = arith.constant -0.0 : f32
  %empty = oacc.parallel_loop [gang] -> f32 {
    %r = scf.for %i = %n to %c0 step %c1 iter_args(%s = %minus_zero) -> f32 {
      %t = arith.addf %s, %minus_zero : f32
      scf.yield %t : f32
    }
    oacc.yield %r : f32
  }
  vector.print %empty : f32
  return
}
