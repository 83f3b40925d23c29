include "Directive.td"

def Hint_Dialect : Dialect {
  let name = "hint";
  let summary = "Hints that say how a loop should be compiled";
  let description = "Deleting every hint does not change what the program means.";
  let cppNamespace = "::pragmata::hint";
  // What sealing builds, since it loads no dialect itself.
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
  // See cpp/Slices.cpp.
  let hasCanonicalizer = 1;
}

// Hints declare no memory effects, so no pass may delete, merge or hoist one.
class Hint_Op<string mnemonic, list<Trait> traits = []>
    : Pragmata_Op<Hint_Dialect, mnemonic, traits>;

def Hint_LoopOp : Hint_Op<"loop"> {
  let summary = "Requests transformations of one loop, in the order written";
  let description = "The operand names the loop. The default is the innermost enclosing loop.";
  let arguments = (ins Optional<AnySignlessIntegerOrIndex>:$target, ArrayAttr:$clauses, Id:$id);
  let assemblyFormat = "`` custom<LoopHint>($target, type($target), $clauses) attr-dict";
}

def Hint_SplitOp : Hint_Op<"split"> {
  let summary = "Strip-mines a loop into a loop over blocks and a loop within one block";
  let arguments = (ins AnySignlessIntegerOrIndex:$target, I64Attr:$size, Id:$id);
  let results = (outs Index:$outer, Index:$inner);
  let assemblyFormat = "custom<LoopName>($target, type($target)) `by` $size attr-dict";
}

def Hint_OrderOp : Hint_Op<"order"> {
  let summary = "Interchanges loops into the given order, outermost first";
  let arguments = (ins Variadic<AnySignlessIntegerOrIndex>:$targets, Id:$id);
  let assemblyFormat = "custom<LoopNames>($targets, type($targets)) attr-dict";
}

def Hint_PackOp : Hint_Op<"pack"> {
  let summary = "Copies the elements of an array that one iteration uses into a dense buffer";
  let arguments = (ins AnyTypeOf<[AnyMemRef, AnyRankedTensor]>:$source, Index:$target, Id:$id);
  let assemblyFormat = "$source `at` $target attr-dict `:` type($source)";
}

def Hint_LoopsOp : Hint_Op<"loops"> {
  let summary = "Names the loops of the next `linalg` operation, outermost first";
  let results = (outs Variadic<Index>:$names);
  let assemblyFormat = "`` custom<Indices>(type($names)) attr-dict";
}

// The sealed form.

def Hint_DeferredOp : Hint_Op<"deferred", [MemoryEffects<[MemWrite]>]> {
  let summary = "Stands for a directive until its function has been bufferized";
  let description = [{
    It holds the name and the attributes of the directive. If it is `framed`, the directive's regions are
    those of the `scf.execute_region` or the `scf.if` around it. With no name, it returns its operands.
  }];
  let arguments = (ins Variadic<AnyType>:$inputs, OptionalAttr<StrAttr>:$opcode,
                       OptionalAttr<DictionaryAttr>:$held, UnitAttr:$framed);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = "($opcode^)? `(` $inputs `)` attr-dict `:` functional-type($inputs, $outputs)";
}

def Hint_AnchorOp : Hint_Op<"anchor"> {
  let summary = "Identifies the loop that follows it";
  let results = (outs Index:$identity);
  let assemblyFormat = "attr-dict";
}

def Hint_BindOp : Hint_Op<"bind"> {
  let summary = "Starts a loop's body, and links the loop to an anchor";
  let description = [{
    Sealed hints refer to the result. `counter` is the loop's induction variable, and is omitted for
    an `scf.while`. The link is valid as long as the anchor has no other bind and is outside that loop.
  }];
  let arguments = (ins Index:$anchor, Optional<AnySignlessIntegerOrIndex>:$counter);
  let results = (outs Index:$handle);
  let assemblyFormat = "$anchor (`to` $counter^ `:` type($counter))? attr-dict";
}

def Hint_EndOp : Hint_Op<"end"> {
  let summary = "Ends the loop body for which `ivdep` was promised";
  let description = "Code that a pass fuses into the loop ends up before the bind or after this operation.";
  let arguments = (ins Index:$handle);
  let assemblyFormat = "$handle attr-dict";
}

def Hint_ScratchOp : Hint_Op<"scratch", [AllTypesMatch<["storage", "view"]>]> {
  let summary = "Marks private storage that the iterations of a loop reuse";
  let description = [{
    In the source, each iteration has its own private variable. After lowering, they share one buffer.
    A promise of independence does not cover accesses through the result.
  }];
  let arguments = (ins AnyType:$storage);
  let results = (outs AnyType:$view);
  let assemblyFormat = "$storage attr-dict `:` type($storage)";
}

def Hint_ElementOp : Hint_Op<"element", [AllTypesMatch<["address", "same"]>]> {
  let summary = "Annotates an address with its variable and subscripts, for dependence analysis";
  let description = [{
    The address points into the storage `owner`. The `path` has a number for the variable, followed by
    one for each component. Within one construct, two addresses do not alias if their paths or their
    subscripts differ at a position that both have, unless the paths differ and both are `aliased`.
    A `vague` address may point anywhere inside the object that its path and subscripts name.
  }];
  let arguments = (ins AnyType:$address, AnyType:$owner, Variadic<I64>:$subscripts,
                       I64ArrayAttr:$path, UnitAttr:$aliased, UnitAttr:$vague);
  let results = (outs AnyType:$same);
  let assemblyFormat = [{
    $address `of` $owner `[` $subscripts `]` attr-dict `:` type($address) `,` type($owner)
  }];
}

def Hint_ViewOp : Hint_Op<"view", [Pure, SameVariadicOperandSize]> {
  let summary = "Views the memory at a pointer as a memref";
  let description = [{
    The raiser makes one for each array that a nest accesses. It has a size and a stride for each
    dimension. A static size of 2⁴⁰ stands for an unknown extent in both directions.
  }];
  let arguments = (ins AnyType:$address, Variadic<Index>:$sizes, Variadic<Index>:$strides);
  let results = (outs AnyStridedMemRef:$view);
  let assemblyFormat = [{
    $address `[` $sizes `]` `[` $strides `]` attr-dict `:` type($address) `to` type($view)
  }];
}
