// Times @kernel on a device, as a program would call it. The benchmark appends the kernel, defines
// !array, and fills in the capitals. It prints the best time of a call, then a checksum.

func.func private @rtclock() -> f64

func.func private @filled(%count: index, %factor: index) -> memref<?xf64> {
  %array = memref.alloc(%count) {alignment = 128} : memref<?xf64>
  affine.for %i = 0 to %count {
    %scaled = arith.muli %i, %factor : index
    %small = affine.apply affine_map<(i) -> (i mod 1000)>(%scaled)
    %integer = arith.index_cast %small : index to i64
    %x = arith.sitofp %integer : i64 to f64
    affine.store %x, %array[%i] : memref<?xf64>
  }
  return %array : memref<?xf64>
}

func.func @main() {
  %count = arith.constant COUNT : index
  %n = arith.constant SIZE : index
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %zero = arith.constant 0.0 : f64
  %never = arith.constant 1.0e9 : f64
  %flat_out = func.call @filled(%count, %c0) : (index, index) -> memref<?xf64>
  %flat_a = func.call @filled(%count, %c3) : (index, index) -> memref<?xf64>
  %flat_b = func.call @filled(%count, %c7) : (index, index) -> memref<?xf64>
  %out = memref.reinterpret_cast %flat_out to LAYOUT : memref<?xf64> to !array
  %a = memref.reinterpret_cast %flat_a to LAYOUT : memref<?xf64> to !array
  %b = memref.reinterpret_cast %flat_b to LAYOUT : memref<?xf64> to !array

  %best = oacc.data [copyin(%a : !array, %b : !array) OUTPUT] -> f64 {
    %least = affine.for %call = 0 to CALLS iter_args(%so_far = %never) -> f64 {
      %start = func.call @rtclock() : () -> f64
      func.call @kernel(%out, %a, %b) : (!array, !array, !array) -> ()
      %end = func.call @rtclock() : () -> f64
      %time = arith.subf %end, %start : f64
      %shorter = arith.minimumf %so_far, %time : f64
      affine.yield %shorter : f64
    }
    oacc.yield %least : f64
  }
  %sum = affine.for %i = 0 to %count iter_args(%so_far = %zero) -> f64 {
    %x = affine.load %flat_out[%i] : memref<?xf64>
    %next = arith.addf %so_far, %x : f64
    affine.yield %next : f64
  }
  %bits = arith.bitcast %sum : f64 to i64
  vector.print %best : f64
  vector.print %bits : i64
  return
}
