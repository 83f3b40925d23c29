// The steps, at most 256, in which each point of a square escapes. Nothing is fused, so that all agree.

!grid = memref<?x?xi32>

func.func @kernel(%out: !grid {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %four = arith.constant 4.0 : f32
  %side = arith.constant 3.0 : f32
  %left = arith.constant -2.0 : f32
  %top = arith.constant -1.5 : f32
  %none = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %most = arith.constant 256 : i32
  %n = memref.dim %out, %c0 : !grid
  %pixels = arith.index_cast %n : index to i32
  %length = arith.sitofp %pixels : i32 to f32
  %pitch = arith.divf %side, %length : f32
  oacc.parallel_loop [gang] {
    affine.for %i = 0 to %n {
      oacc.loop [vector] {
        affine.for %j = 0 to %n {
          %row = arith.index_cast %i : index to i32
          %column = arith.index_cast %j : index to i32
          %down = arith.sitofp %row : i32 to f32
          %across = arith.sitofp %column : i32 to f32
          %dy = arith.mulf %down, %pitch : f32
          %dx = arith.mulf %across, %pitch : f32
          %cy = arith.addf %top, %dy : f32
          %cx = arith.addf %left, %dx : f32
          %end:3 = scf.while (%x = %zero, %y = %zero, %steps = %none) : (f32, f32, i32) -> (f32, f32, i32) {
            %xx = arith.mulf %x, %x : f32
            %yy = arith.mulf %y, %y : f32
            %norm = arith.addf %xx, %yy : f32
            %is_near = arith.cmpf ole, %norm, %four : f32
            %has_time = arith.cmpi slt, %steps, %most : i32
            %goes_on = arith.andi %is_near, %has_time : i1
            scf.condition(%goes_on) %x, %y, %steps : f32, f32, i32
          } do {
          ^bb0(%x: f32, %y: f32, %steps: i32):
            %xx = arith.mulf %x, %x : f32
            %yy = arith.mulf %y, %y : f32
            %real = arith.subf %xx, %yy : f32
            %twice = arith.addf %x, %x : f32
            %imaginary = arith.mulf %twice, %y : f32
            %next_x = arith.addf %real, %cx : f32
            %next_y = arith.addf %imaginary, %cy : f32
            %more = arith.addi %steps, %one : i32
            scf.yield %next_x, %next_y, %more : f32, f32, i32
          }
          affine.store %end#2, %out[%i, %j] : !grid
        }
      }
    }
  }
  return
}
