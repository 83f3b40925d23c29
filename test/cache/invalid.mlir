// RUN: pragmata-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: memref<?xf32>, %i: index, %v: f32) {
  // expected-error @below {{unknown load policy 'write_back'; use one of: uncached, cached}}
  %x = cache.load %a[%i] [level(0, write_back)] : memref<?xf32>
  return
}

// -----

func.func @f(%a: memref<?xf32>, %i: index, %v: f32) {
  // expected-error @below {{did you mean 'write_back'?}}
  cache.store %v, %a[%i] [level(0, writeback)] : memref<?xf32>
  return
}

// -----

func.func @f(%a: memref<?xf32>, %i: index, %v: f32) {
  // expected-error @below {{level 1 already has the policy 'cached'}}
  %x = cache.load %a[%i] [level(1, cached), level(1, uncached)] : memref<?xf32>
  return
}

// -----

func.func @f(%a: memref<?xf32>, %i: index, %v: f32) {
  // expected-error @below {{write level(N, policy), with N from 0}}
  %x = cache.load %a[%i] [level(-1, cached)] : memref<?xf32>
  return
}

// -----

func.func @f(%a: memref<?xf32>, %i: index, %v: f32) {
  // expected-error @below {{did you mean 'level'?}}
  %x = cache.load %a[%i] [levl(0, cached)] : memref<?xf32>
  return
}

// -----

func.func @f(%a: memref<?xf32>, %i: index, %v: f32) {
  // expected-error @below {{takes 1 indices, but 2 are given}}
  %x = cache.load %a[%i, %i] : memref<?xf32>
  return
}

// -----

func.func @f(%a: memref<?xf32>, %i: index, %v: f32) {
  // expected-error @below {{does not hold vector<4xi32>}}
  %x = cache.vector_load %a[%i] : memref<?xf32>, vector<4xi32>
  return
}

// -----

func.func @f(%a: memref<?xf32>, %i: index, %v: f32) {
  // expected-error @below {{did you mean 'addf'?}}
  %x = cache.atomic_rmw addi %v, %a[%i] : memref<?xf32>
  return
}

// -----

func.func @f(%a: memref<?xf32>, %i: index, %v: f32) {
  // expected-error @below {{must follow 'source' or 'target'}}
  cache.copy %a, %a [level(0, cached)] : memref<?xf32> to memref<?xf32>
  return
}

// -----

func.func private @g(index)
func.func @f(%a: memref<?xf32>, %i: index, %v: f32) {
  // expected-error @below {{'reads(0)' names no memref or pointer}}
  cache.call @g(%i) [reads(0), level(0, cached)] : (index) -> ()
  return
}

// -----

func.func private @g(index)
func.func @f(%a: memref<?xf32>, %i: index, %v: f32) {
  // expected-error @below {{@g has the type (index) -> ()}}
  cache.call @g(%v) : (f32) -> ()
  return
}

// -----

func.func @workgroup(%a: memref<f32, #gpu.address_space<workgroup>>) {
  // expected-error @+2 {{a load in the memory space #gpu.address_space<workgroup> can have no cache policy}}
  // expected-note @+1 {{only global, generic and private memory can}}
  %x = cache.load %a[] [level(0, cached)] : memref<f32, #gpu.address_space<workgroup>>
  return
}

// -----

func.func @constant(%a: memref<f32, #spirv.storage_class<UniformConstant>>) {
  %x = cache.load %a[] [level(0, cached)] : memref<f32, #spirv.storage_class<UniformConstant>>
  // expected-error @+2 {{a store in the memory space}}
  // expected-note @+1 {{and constant memory for loads}}
  cache.store %x, %a[] [level(0, uncached)] : memref<f32, #spirv.storage_class<UniformConstant>>
  return
}

// -----

func.func @f() {
  // expected-error @below {{no func.func is called @}}
  cache.call @""() : () -> ()
  return
}

// -----

func.func @f(%a: memref<?xf32>, %i: index, %v: f32) {
  // expected-error @below {{unknown atomic on f32}}
  %x = "cache.atomic_rmw"(%v, %a, %i) <{kind = "", clauses = []}> : (f32, memref<?xf32>, index) -> f32
  return
}
