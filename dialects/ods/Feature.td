include "Directive.td"
include "mlir/IR/AttrTypeBase.td"

def Feature_Dialect : Dialect {
  let name = "feature";
  let summary = "Queries about the target, resolved at compile time or at run time";
  let description = "Only this dialect's operations produce or consume a predicate.";
  let cppNamespace = "::pragmata::feature";
  let useDefaultTypePrinterParser = 1;
}

def Feature_Pred : TypeDef<Feature_Dialect, "Pred"> {
  let mnemonic = "pred";
  let summary = "a feature predicate";
}

class Feature_Op<string mnemonic, list<Trait> traits = [Pure]>
    : Pragmata_Op<Feature_Dialect, mnemonic, traits>;

class Feature_Question<string mnemonic, string text> : Feature_Op<mnemonic> {
  let summary = text;
  let arguments = (ins StrAttr:$subject);
  let results = (outs Feature_Pred:$answer);
  let assemblyFormat = "$subject attr-dict";
}

def Feature_SupportsOp : Feature_Question<"supports", "Whether the processor has a feature">;
def Feature_ProcessorIsOp : Feature_Question<"processor_is", "Whether the processor is the one named">;
def Feature_InvocableOp : Feature_Question<"invocable", "Whether the processor can run an intrinsic">;

class Feature_Junction<string mnemonic, string text> : Feature_Op<mnemonic> {
  let summary = text;
  let arguments = (ins Variadic<Feature_Pred>:$predicates);
  let results = (outs Feature_Pred:$answer);
  let assemblyFormat = "$predicates attr-dict";
}

def Feature_AllOp : Feature_Junction<"all", "Whether every predicate holds">;
def Feature_AnyOp : Feature_Junction<"any", "Whether some predicate holds">;

def Feature_NotOp : Feature_Op<"not"> {
  let summary = "Whether the predicate is false";
  let arguments = (ins Feature_Pred:$predicate);
  let results = (outs Feature_Pred:$answer);
  let assemblyFormat = "$predicate attr-dict";
}

def Feature_ToI1Op : Feature_Op<"to_i1"> {
  let summary = "Converts a predicate to a plain `i1`, which grants no features";
  let arguments = (ins Feature_Pred:$predicate);
  let results = (outs I1:$answer);
  let assemblyFormat = "$predicate attr-dict";
}

def Feature_IfOp : Feature_Op<"if", [NoRegionArguments, RecursiveMemoryEffects,
                                     SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Branches on a predicate, whose features the first branch may use";
  let arguments = (ins Feature_Pred:$predicate);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$granted, MaxSizedRegion<1>:$otherwise);
  let assemblyFormat = [{
    $predicate `` custom<Results>(type($outputs)) $granted (`else` $otherwise^)? attr-dict
  }];
}

def Feature_YieldOp : Pragmata_YieldOp<Feature_Dialect, ["IfOp"]>;
