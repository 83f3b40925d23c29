// An intrinsic needs a guard that proves enough. Each fault has a twin that compiles.
// RUN: exits 1 pragmata-opt %s --split-input-file --pragmata-to-llvm=target=x86_64-linux-gnu 2>&1 >/dev/null | \
// RUN:   FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

func.func @junctions(%x: i32) {
  %bmi2 = feature.supports "bmi2"
  %avx = feature.supports "avx"
  %haswell = feature.processor_is "haswell"
  %lacks = feature.not %bmi2
  %all = feature.all %avx, %bmi2
  %either = feature.any %haswell, %bmi2
  %weak = feature.any %avx, %bmi2
  feature.if %all {
    llvm.call_intrinsic "llvm.x86.bmi.pdep.32"(%x, %x) : (i32, i32) -> i32
  }
  feature.if %either {
    llvm.call_intrinsic "llvm.x86.bmi.pdep.32"(%x, %x) : (i32, i32) -> i32
  }
  feature.if %weak {
    // CHECK: :[[@LINE+1]]:5: error: llvm.x86.bmi.pdep.32 needs 'bmi2', which neither the target nor a guard provides
    llvm.call_intrinsic "llvm.x86.bmi.pdep.32"(%x, %x) : (i32, i32) -> i32
  }
  feature.if %lacks {
  } else {
    // CHECK: :[[@LINE+1]]:5: error: llvm.x86.bmi.pext.32 needs 'bmi2'
    llvm.call_intrinsic "llvm.x86.bmi.pext.32"(%x, %x) : (i32, i32) -> i32
  }
  %plain = feature.to_i1 %bmi2
  scf.if %plain {
    // CHECK: :[[@LINE+1]]:5: error: llvm.x86.bmi.pext.32 needs 'bmi2'
    llvm.call_intrinsic "llvm.x86.bmi.pext.32"(%x, %x) : (i32, i32) -> i32
  }
  return
}

// -----

func.func private @llvm.x86.avx512.vpdpbusd.256(vector<8xi32>, vector<32xi8>, vector<32xi8>) -> vector<8xi32>

func.func @alternatives(%s: vector<8xi32>, %v: vector<32xi8>, %x: i32) {
  %vnni = feature.supports "avx512vnni"
  %can = feature.invocable "llvm.x86.avx512.vpdpbusd.256"
  feature.if %can {
    func.call @llvm.x86.avx512.vpdpbusd.256(%s, %v, %v) : (vector<8xi32>, vector<32xi8>, vector<32xi8>) -> vector<8xi32>
  }
  feature.if %vnni {
    // CHECK: :[[@LINE+1]]:5: error: llvm.x86.avx512.vpdpbusd.256 needs 'avx512vl' or 'avxvnni'
    func.call @llvm.x86.avx512.vpdpbusd.256(%s, %v, %v) : (vector<8xi32>, vector<32xi8>, vector<32xi8>) -> vector<8xi32>
  }
  %crc = feature.supports "crc"
  feature.if %crc {
    llvm.call_intrinsic "llvm.aarch64.crc32w"(%x, %x) : (i32, i32) -> i32
  }
  // CHECK: :[[@LINE+1]]:3: error: llvm.aarch64.crc32w does not exist on x86_64
  llvm.call_intrinsic "llvm.aarch64.crc32w"(%x, %x) : (i32, i32) -> i32
  // CHECK: :[[@LINE+1]]:8: error: a scalable vector does not exist on x86_64
  %w = vector.broadcast %x : i32 to vector<[4]xi32>
  return
}

// -----

func.func @by_attribute(%x: i32) -> i32 attributes {target_features = #llvm.target_features<["+bmi2"]>} {
  %y = llvm.call_intrinsic "llvm.x86.bmi.pdep.32"(%x, %x) : (i32, i32) -> i32
  return %y : i32
}

// -----

func.func @names() {
  // CHECK: :[[@LINE+1]]:8: error: no target has the feature 'avx215f'; did you mean 'avx512f'?
  %p = feature.supports "avx215f"
  // CHECK: :[[@LINE+1]]:8: error: no target has the processor 'haswel'; did you mean 'haswell'?
  %q = feature.processor_is "haswel"
  // CHECK: :[[@LINE+1]]:8: error: no target has the intrinsic 'llvm.x86.nothing'
  %r = feature.invocable "llvm.x86.nothing"
  return
}

// -----

func.func private @work()

func.func @never() {
  %avx2 = feature.supports "avx2"
  %avx512 = feature.supports "avx512f"
  %sve = feature.supports "sve"
  %mi200 = feature.processor_is "gfx90a"
  %mi300 = feature.processor_is "gfx942"
  %both = feature.all %avx2, %sve
  feature.if %mi200 {
    feature.if %mi200 {
      func.call @work() : () -> ()
    }
    // CHECK: :[[@LINE+1]]:5: warning: no processor can take this branch
    feature.if %mi300 {
      func.call @work() : () -> ()
    }
  }
  feature.if %avx2 {
    feature.if %avx512 {
      func.call @work() : () -> ()
    } else {
      func.call @work() : () -> ()
    }
  } else {
    // CHECK: :[[@LINE+1]]:5: warning: no processor can take this branch
    feature.if %avx512 {
      func.call @work() : () -> ()
    }
  }
  feature.if %avx512 {
    // CHECK: :[[@LINE+1]]:5: warning: no processor can take the 'else' of this branch
    feature.if %avx2 {
    } else {
      func.call @work() : () -> ()
    }
  }
  %sve2 = feature.supports "sve2"
  feature.if %sve {
    func.call @work() : () -> ()
  } else {
    // CHECK: :[[@LINE+1]]:5: warning: no processor can take this branch
    feature.if %sve2 {
      func.call @work() : () -> ()
    }
  }
  // CHECK: :[[@LINE+1]]:3: warning: no processor can take this branch
  feature.if %both {
    func.call @work() : () -> ()
  }
  return
}
