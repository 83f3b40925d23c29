# Shares out the two outer loops of the kernels in linalg-loops.mlir, and hints the innermost.
/func\.func/ { is_kernel = /@product|@convolve/ }
is_kernel && /^    (scf|affine)\.(for|parallel)/ { print "oacc.parallel_loop [gang, collapse(2)] {" }
is_kernel && /\.store/ { print "hint.loop [unroll(2)]" }
{ print }
is_kernel && /^    }/ { print "}" }
