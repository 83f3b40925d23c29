include "Directive.td"

def Hint_Dialect : Dialect {
  let name = "hint";
  let summary = "How a loop should be compiled";
  let description = "Deleting every hint leaves the same program.";
  let cppNamespace = "::pragmata::hint";
}

// Hints declare no memory effects, so no pass may delete, merge or hoist one.
class Hint_Op<string mnemonic, list<Trait> traits = []>
    : Pragmata_Op<Hint_Dialect, mnemonic, traits>;

def Hint_LoopOp : Hint_Op<"loop"> {
  let summary = "Asks for transformations of one loop, in written order";
  let description = "The operand names the loop. Without one, the closest loop is meant.";
  let arguments = (ins Optional<AnySignlessIntegerOrIndex>:$target, ArrayAttr:$clauses, Id:$id);
  let assemblyFormat = "`` custom<LoopHint>($target, type($target), $clauses) attr-dict";
}

def Hint_SplitOp : Hint_Op<"split"> {
  let summary = "Cuts a loop into a loop over blocks and a loop within one";
  let arguments = (ins AnySignlessIntegerOrIndex:$target, I64Attr:$size, Id:$id);
  let results = (outs Index:$outer, Index:$inner);
  let assemblyFormat = "custom<LoopName>($target, type($target)) `by` $size attr-dict";
}

def Hint_OrderOp : Hint_Op<"order"> {
  let summary = "Nests loops in a new order, outermost first";
  let arguments = (ins Variadic<AnySignlessIntegerOrIndex>:$targets, Id:$id);
  let assemblyFormat = "custom<LoopNames>($targets, type($targets)) attr-dict";
}

def Hint_PackOp : Hint_Op<"pack"> {
  let summary = "Copies what one iteration uses of a memref into a dense buffer";
  let arguments = (ins AnyMemRef:$source, Index:$target, Id:$id);
  let assemblyFormat = "$source `at` $target attr-dict `:` type($source)";
}

// The sealed form.

def Hint_AnchorOp : Hint_Op<"anchor"> {
  let summary = "The identity of a loop, made just ahead of it";
  let results = (outs Index:$identity);
  let assemblyFormat = "attr-dict";
}

def Hint_BindOp : Hint_Op<"bind"> {
  let summary = "Opens a loop's body, tying the loop to an anchor";
  let description = [{
    Sealed hints name the result. The tie holds while the anchor has no other bind and
    stands outside the loop of the counter. An `scf.while` has no counter.
  }];
  let arguments = (ins Index:$anchor, Optional<AnySignlessIntegerOrIndex>:$counter);
  let results = (outs Index:$handle);
  let assemblyFormat = "$anchor (`to` $counter^ `:` type($counter))? attr-dict";
}

def Hint_EndOp : Hint_Op<"end"> {
  let summary = "Closes the body for which `ivdep` was promised";
  let description = "Code that a pass fuses into the loop lands outside the bind and the end.";
  let arguments = (ins Index:$handle);
  let assemblyFormat = "$handle attr-dict";
}

def Hint_ScratchOp : Hint_Op<"scratch", [AllTypesMatch<["storage", "view"]>]> {
  let summary = "Storage that the compiler lets iterations share";
  let description = [{
    A private variable is distinct in each iteration as written, but one buffer once lowered.
    A promise of independence does not cover accesses through the result.
  }];
  let arguments = (ins AnyType:$storage);
  let results = (outs AnyType:$view);
  let assemblyFormat = "$storage attr-dict `:` type($storage)";
}

def Hint_ElementOp : Hint_Op<"element", [AllTypesMatch<["address", "same"]>]> {
  let summary = "An address, with what a front end knows of it";
  let description = [{
    The address lies within the storage `owner`. The `path` numbers a variable and then each
    component. Within one construct, two addresses are apart if their paths or their subscripts
    differ before either ends, unless the paths differ and both are `aliased`. A `vague` address is
    only somewhere within what those name.
  }];
  let arguments = (ins AnyType:$address, AnyType:$owner, Variadic<I64>:$subscripts,
                       I64ArrayAttr:$path, UnitAttr:$aliased, UnitAttr:$vague);
  let results = (outs AnyType:$same);
  let assemblyFormat = [{
    $address `of` $owner `[` $subscripts `]` attr-dict `:` type($address) `,` type($owner)
  }];
}
