include "Directive.td"
include "mlir/IR/AttrTypeBase.td"

def Feature_Dialect : Dialect {
  let name = "feature";
  let summary = "Questions about the target, answered as late as needed";
  let description = "Only this dialect's operations make or use a predicate.";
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
def Feature_ProcessorIsOp : Feature_Question<"processor_is", "Whether it is the one named">;
def Feature_InvocableOp : Feature_Question<"invocable", "Whether it can run an intrinsic">;

class Feature_Junction<string mnemonic, string text> : Feature_Op<mnemonic> {
  let summary = text;
  let arguments = (ins Variadic<Feature_Pred>:$predicates);
  let results = (outs Feature_Pred:$answer);
  let assemblyFormat = "$predicates attr-dict";
}

def Feature_AllOp : Feature_Junction<"all", "Whether every predicate holds">;
def Feature_AnyOp : Feature_Junction<"any", "Whether some predicate holds">;

def Feature_NotOp : Feature_Op<"not"> {
  let summary = "Whether the predicate fails";
  let arguments = (ins Feature_Pred:$predicate);
  let results = (outs Feature_Pred:$answer);
  let assemblyFormat = "$predicate attr-dict";
}

def Feature_ToI1Op : Feature_Op<"to_i1"> {
  let summary = "The answer as a plain value, which guards nothing";
  let arguments = (ins Feature_Pred:$predicate);
  let results = (outs I1:$answer);
  let assemblyFormat = "$predicate attr-dict";
}

def Feature_IfOp : Feature_Op<"if", [NoRegionArguments, RecursiveMemoryEffects,
                                     SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Branches on a predicate, granting the first branch what it proves";
  let arguments = (ins Feature_Pred:$predicate);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$granted, MaxSizedRegion<1>:$otherwise);
  let assemblyFormat = [{
    $predicate `` custom<Results>(type($outputs)) $granted (`else` $otherwise^)? attr-dict
  }];
}

def Feature_YieldOp : Pragmata_YieldOp<Feature_Dialect, ["IfOp"]>;
