include "Directive.td"

def Cache_Dialect : Dialect {
  let name = "cache";
  let summary = "Memory accesses with a cache policy";
  let description = "A policy belongs to the access, not to the pointer.";
  let cppNamespace = "::pragmata::cache";
}

class Cache_Op<string mnemonic, list<Trait> traits = []>
    : Pragmata_Op<Cache_Dialect, mnemonic, traits>;

class ElementOfBase<string value>
    : TypesMatchWith<value # " is an element of the memref", "base", value,
                     "::llvm::cast<::mlir::MemRefType>($_self).getElementType()">;

defvar Access = !strconcat("$base `[` $indices `]` ", Clauses, " attr-dict `:` type($base)");

def Cache_LoadOp : Cache_Op<"load", [ElementOfBase<"value">]> {
  let summary = "`memref.load` with a policy";
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$base, Variadic<Index>:$indices,
                       ArrayAttr:$clauses);
  let results = (outs AnyType:$value);
  let assemblyFormat = Access;
}

def Cache_StoreOp : Cache_Op<"store", [ElementOfBase<"value">]> {
  let summary = "`memref.store` with a policy";
  let arguments = (ins AnyType:$value, Arg<AnyMemRef, "", [MemWrite]>:$base,
                       Variadic<Index>:$indices, ArrayAttr:$clauses);
  let assemblyFormat = !strconcat("$value `,` ", Access);
}

def Cache_VectorLoadOp : Cache_Op<"vector_load"> {
  let summary = "`vector.load` with a policy";
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$base, Variadic<Index>:$indices,
                       ArrayAttr:$clauses);
  let results = (outs AnyVectorOfAnyRank:$value);
  let assemblyFormat = !strconcat(Access, " `,` type($value)");
}

def Cache_VectorStoreOp : Cache_Op<"vector_store"> {
  let summary = "`vector.store` with a policy";
  let arguments = (ins AnyVectorOfAnyRank:$value, Arg<AnyMemRef, "", [MemWrite]>:$base,
                       Variadic<Index>:$indices, ArrayAttr:$clauses);
  let assemblyFormat = !strconcat("$value `,` ", Access, " `,` type($value)");
}

def Cache_AtomicRmwOp : Cache_Op<"atomic_rmw", [ElementOfBase<"value">, ElementOfBase<"old">]> {
  let summary = "`memref.atomic_rmw` with a policy";
  let arguments = (ins AnyType:$value, Arg<AnyMemRef, "", [MemRead, MemWrite]>:$base,
                       Variadic<Index>:$indices, StrAttr:$kind, ArrayAttr:$clauses);
  let results = (outs AnyType:$old);
  let assemblyFormat = !strconcat("custom<Word>($kind) $value `,` ", Access);
}

def Cache_PrefetchOp : Cache_Op<"prefetch"> {
  let summary = "Prefetches an element into the cache";
  let arguments = (ins AnyMemRef:$base, Variadic<Index>:$indices, ArrayAttr:$clauses);
  let assemblyFormat = Access;
}

def Cache_CopyOp : Cache_Op<"copy", [SameOperandsElementType, SameOperandsShape]> {
  let summary = "`memref.copy` with separate policies for its `source` and its `target`";
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$source,
                       Arg<AnyMemRef, "", [MemWrite]>:$target, ArrayAttr:$clauses);
  let assemblyFormat =
      !strconcat("$source `,` $target ", Clauses, " attr-dict `:` type($source) `to` type($target)");
}

def Cache_CallOp : Cache_Op<"call"> {
  let summary = "`func.call` with policies for the reads and writes through its operands";
  let arguments = (ins Variadic<AnyType>:$inputs, FlatSymbolRefAttr:$callee, ArrayAttr:$clauses);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat =
      !strconcat("$callee `(` $inputs `)` ", Clauses, " attr-dict `:` functional-type($inputs, $outputs)");
}
