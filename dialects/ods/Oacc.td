include "Directive.td"

def Oacc_Dialect : Dialect {
  let name = "oacc";
  let summary = "OpenACC";
  let description = "A construct wraps the code that it applies to, as the pragma does.";
  let cppNamespace = "::pragmata::oacc";
  // What sealing builds. It runs on all input, so it loads no dialect itself.
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::pragmata::hint::HintDialect"];
}

// Constructs declare no memory effects, so no pass may delete one or move code across it.
// Each opens an allocation scope, which keeps the variables declared in it private.
class Oacc_Construct<string mnemonic, string text, list<Trait> traits>
    : Pragmata_Op<Oacc_Dialect, mnemonic, [AffineScope, AutomaticAllocationScope] # traits> {
  let summary = text;
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat = !strconcat(ClausesWithValues, " `` custom<Results>(type($outputs)) $body attr-dict");
}

class Oacc_Written<string mnemonic, string text>
    : Oacc_Construct<mnemonic, text,
                     [NoRegionArguments, SingleBlockImplicitTerminator<"YieldOp">]> {
  let arguments = (ins Variadic<AnyType>:$values, ArrayAttr:$clauses, Id:$id);
  let regions = (region SizedRegion<1>:$body);
}

def Oacc_ParallelOp : Oacc_Written<"parallel", "Starts gangs that each run the region">;
def Oacc_SerialOp : Oacc_Written<"serial", "Runs the region with one gang, one worker and one vector lane">;
def Oacc_KernelsOp : Oacc_Written<"kernels", "Runs the region as a sequence of kernel launches">;
def Oacc_LoopOp : Oacc_Written<"loop", "Says how the iterations of a loop are shared">;
def Oacc_ParallelLoopOp : Oacc_Written<"parallel_loop", "`parallel` around `loop`">;
def Oacc_SerialLoopOp : Oacc_Written<"serial_loop", "`serial` around `loop`">;
def Oacc_KernelsLoopOp : Oacc_Written<"kernels_loop", "`kernels` around `loop`">;
def Oacc_DataOp : Oacc_Written<"data", "Keeps variables on the device during the region">;

def Oacc_HostDataOp : Oacc_Written<"host_data", "Gives variables their addresses on the device during the region">;

class Oacc_Standalone<string mnemonic, string text> : Pragmata_Op<Oacc_Dialect, mnemonic> {
  let summary = text;
  let arguments = (ins Variadic<AnyType>:$values, ArrayAttr:$clauses, Id:$id);
  let assemblyFormat = !strconcat(ClausesWithValues, " attr-dict");
}

def Oacc_EnterDataOp : Oacc_Standalone<"enter_data", "Keeps variables on the device from now on">;
def Oacc_ExitDataOp : Oacc_Standalone<"exit_data", "Ends what `enter_data` has begun">;
def Oacc_UpdateOp : Oacc_Standalone<"update", "Copies present variables to the device or to the host">;
def Oacc_WaitOp : Oacc_Standalone<"wait", "Waits for the queues of its `wait` clause, or else for all">;
def Oacc_DeclareOp : Oacc_Standalone<"declare", "Keeps globals on the device while the program runs">;

def Oacc_RoutineOp : Pragmata_Op<Oacc_Dialect, "routine"> {
  let summary = "States the coarsest level of parallelism that a function uses";
  let description = "It goes in the function's entry block, or next to the function with its name.";
  let arguments = (ins Variadic<AnyType>:$values, OptionalAttr<FlatSymbolRefAttr>:$function,
                       ArrayAttr:$clauses);
  let assemblyFormat = !strconcat("($function^)? ", ClausesWithValues, " attr-dict");
}

def Oacc_YieldOp : Pragmata_YieldOp<Oacc_Dialect,
    ["ParallelOp", "SerialOp", "KernelsOp", "LoopOp", "ParallelLoopOp", "SerialLoopOp",
     "KernelsLoopOp", "DataOp", "HostDataOp", "LaunchOp", "NestOp"]>;

// The sealed form. The entry block has an argument for each `counter`, then for each `carry`,
// then for each variable in `private`, `firstprivate` and `reduction`.

class Oacc_Sealed<string mnemonic, string text> : Oacc_Construct<mnemonic, text, []> {
  // `pointees` gives the type of each of those variables that is an `!llvm.ptr`.
  let arguments = (ins Variadic<AnyType>:$values, ArrayAttr:$clauses, Id:$id,
                       OptionalAttr<ArrayAttr>:$pointees);
  let regions = (region MinSizedRegion<1>:$body);
}

def Oacc_LaunchOp : Oacc_Sealed<"launch", "A sealed compute construct">;
def Oacc_NestOp : Oacc_Sealed<"nest", "A sealed loop construct, which defines its own induction variables">;
