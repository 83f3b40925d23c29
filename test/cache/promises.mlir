// Two policies are promises about a whole cache line, and are refused where the loop breaks them.
// RUN: pragmata explain %s --target spirv-opencl | grep cache.*load | grep -v '|' | FileCheck %s
// RUN: pragmata build %s --target spirv-opencl -o %t.spv 2>/dev/null
// RUN: spirv-dis %t.spv | grep -c InvalidateAfterRead | grep -x 4
// RUN: spirv-dis %t.spv | grep -c ConstCached | grep -x 1
// RUN: spirv-dis %t.spv | grep 'INTEL 1 Streaming'
// RUN: exits 1 pragmata build %s --target spirv-opencl -o %t.spv --strict 2>&1 | grep 'reads only 4 bytes further on'

!row = memref<16384xf32>
!grid = memref<?x?xf32>

func.func @along(%a: !row, %b: !row, %g: !grid) {
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to 1024 {
      %line = affine.apply affine_map<(i) -> (16 * i)>(%i)
      %c0 = arith.constant 0 : index
      // CHECK: :[[@LINE+1]]:12: refused
      %x = cache.load %a[%i] [level(0, invalidate_after_read), level(1, streaming)] : !row
      // CHECK: :[[@LINE+1]]:12: applied
      %y = cache.load %g[%i, %c0] [level(0, invalidate_after_read)] : !grid
      %s = arith.addf %x, %y : f32
      memref.store %s, %b[%line] : !row
    }
  }
  return
}

func.func @whole_lines(%a: !row, %b: !row, %c: !row, %d: !row) {
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to 1024 {
      %line = affine.apply affine_map<(i) -> (16 * i)>(%i)
      %next = affine.apply affine_map<(i) -> (16 * i + 1)>(%i)
      // CHECK: :[[@LINE+1]]:12: applied
      %x = cache.load %a[%line] [level(0, invalidate_after_read)] : !row
      // CHECK: :[[@LINE+1]]:12: refused
      %y = cache.load %c[%line] [level(0, invalidate_after_read)] : !row
      // CHECK: :[[@LINE+1]]:12: applied
      %z = cache.load %c[%next] [level(0, invalidate_after_read)] : !row
      %s = math.fma %x, %y, %z : f32
      memref.store %s, %b[%i] : !row
    }
  }
  return
}

func.func @again(%a: !row, %b: !row, %c: !row) {
  oacc.parallel_loop [gang] {
    affine.for %j = 0 to 16 {
      affine.for %i = 0 to 64 {
        %line = affine.apply affine_map<(i) -> (16 * i)>(%i)
        %own = affine.apply affine_map<(i, j) -> (16 * i + 1024 * j)>(%i, %j)
        // CHECK: :[[@LINE+1]]:14: refused
        %x = cache.load %a[%line] [level(0, invalidate_after_read)] : !row
        // CHECK: :[[@LINE+1]]:14: applied
        %y = cache.load %c[%own] [level(0, invalidate_after_read)] : !row
        %s = arith.addf %x, %y : f32
        memref.store %s, %b[%own] : !row
      }
    }
  }
  return
}

func.func @constant(%a: !row, %b: !row) {
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to 1024 {
      %even = affine.apply affine_map<(i) -> (2 * i)>(%i)
      %odd = affine.apply affine_map<(i) -> (2 * i + 1)>(%i)
      // CHECK: :[[@LINE+1]]:12: applied
      %x = cache.load %a[%even] [level(0, const_cached)] : !row
      // CHECK: :[[@LINE+1]]:12: refused
      %y = cache.load %b[%even] [level(0, const_cached)] : !row
      %s = arith.addf %x, %y : f32
      memref.store %s, %b[%odd] : !row
    }
  }
  return
}
