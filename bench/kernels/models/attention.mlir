// Scaled dot-product attention with eight heads, over a sequence.

!heads = tensor<8x?x64xf32>
!keys = tensor<8x64x?xf32>
!scores = tensor<8x?x?xf32>

func.func @kernel(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %scale = arith.constant 0.125 : f32
  %n = tensor.dim %q, %c1 : !heads

  %ek = tensor.empty(%n) : !keys
  %kt = linalg.transpose ins(%k : !heads) outs(%ek : !keys) permutation = [0, 2, 1]
  %es = tensor.empty(%n, %n) : !scores
  %zs = linalg.fill ins(%zero : f32) outs(%es : !scores) -> !scores
  %products = linalg.batch_matmul ins(%q, %kt : !heads, !keys) outs(%zs : !scores) -> !scores
  %scales = linalg.fill ins(%scale : f32) outs(%es : !scores) -> !scores
  %scaled = linalg.mul ins(%products, %scales : !scores, !scores) outs(%es : !scores) -> !scores
  %weights = linalg.softmax dimension(2) ins(%scaled : !scores) outs(%es : !scores) -> !scores

  %eo = tensor.empty(%n) : !heads
  %zo = linalg.fill ins(%zero : f32) outs(%eo : !heads) -> !heads
  %y = linalg.batch_matmul ins(%weights, %v : !scores, !heads) outs(%zo : !heads) -> !heads
  return %y : !heads
}
