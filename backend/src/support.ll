; What MLIR's lowering of vector.print and memref.copy calls. Linked in where it is used, it
; spares a program the runner libraries, which load all of MLIR and LLVM. The formats are theirs.

@signed = private unnamed_addr constant [5 x i8] c"%lld\00"
@unsigned = private unnamed_addr constant [5 x i8] c"%llu\00"
@real = private unnamed_addr constant [3 x i8] c"%g\00"
@text = private unnamed_addr constant [3 x i8] c"%s\00"
@open = private unnamed_addr constant [3 x i8] c"( \00"
@close = private unnamed_addr constant [3 x i8] c" )\00"
@comma = private unnamed_addr constant [3 x i8] c", \00"
@newline = private unnamed_addr constant [2 x i8] c"\0A\00"

declare i32 @printf(ptr, ...)

define linkonce_odr hidden void @printI64(i64 %value) {
  call i32 (ptr, ...) @printf(ptr @signed, i64 %value)
  ret void
}

define linkonce_odr hidden void @printU64(i64 %value) {
  call i32 (ptr, ...) @printf(ptr @unsigned, i64 %value)
  ret void
}

define linkonce_odr hidden void @printF64(double %value) {
  call i32 (ptr, ...) @printf(ptr @real, double %value)
  ret void
}

define linkonce_odr hidden void @printF32(float %value) {
  %wide = fpext float %value to double
  call i32 (ptr, ...) @printf(ptr @real, double %wide)
  ret void
}

define linkonce_odr hidden void @printF16(i16 %bits) {
  %value = bitcast i16 %bits to half
  %wide = fpext half %value to float
  call void @printF32(float %wide)
  ret void
}

define linkonce_odr hidden void @printBF16(i16 %bits) {
  %value = bitcast i16 %bits to bfloat
  %wide = fpext bfloat %value to float
  call void @printF32(float %wide)
  ret void
}

define linkonce_odr hidden void @printString(ptr %string) {
  call i32 (ptr, ...) @printf(ptr @text, ptr %string)
  ret void
}

define linkonce_odr hidden void @printOpen() {
  call i32 (ptr, ...) @printf(ptr @open)
  ret void
}

define linkonce_odr hidden void @printClose() {
  call i32 (ptr, ...) @printf(ptr @close)
  ret void
}

define linkonce_odr hidden void @printComma() {
  call i32 (ptr, ...) @printf(ptr @comma)
  ret void
}

define linkonce_odr hidden void @printNewline() {
  call i32 (ptr, ...) @printf(ptr @newline)
  ret void
}

%unranked = type { i64, ptr }
%descriptor = type { ptr, ptr, i64, [0 x i64] }

; Each of %from and %to points to a rank and a descriptor, which ends in sizes, then strides.
define linkonce_odr hidden void @memrefCopy(i64 %bytes, ptr %from, ptr %to) {
  %rank = load i64, ptr %from
  %source = call { ptr, ptr } @pragmata.unpack(i64 %bytes, ptr %from)
  %target = call { ptr, ptr } @pragmata.unpack(i64 %bytes, ptr %to)
  %source.data = extractvalue { ptr, ptr } %source, 0
  %target.data = extractvalue { ptr, ptr } %target, 0
  %sizes = extractvalue { ptr, ptr } %source, 1
  %target.sizes = extractvalue { ptr, ptr } %target, 1
  %source.strides = getelementptr i64, ptr %sizes, i64 %rank
  %target.strides = getelementptr i64, ptr %target.sizes, i64 %rank
  call void @pragmata.copy(i64 %bytes, i64 %rank, ptr %sizes, ptr %source.data,
                           ptr %source.strides, ptr %target.data, ptr %target.strides)
  ret void
}

; The first element and the sizes of an unranked memref.
define private { ptr, ptr } @pragmata.unpack(i64 %bytes, ptr %memref) {
  %descriptor.at = getelementptr %unranked, ptr %memref, i64 0, i32 1
  %descriptor = load ptr, ptr %descriptor.at
  %base.at = getelementptr %descriptor, ptr %descriptor, i64 0, i32 1
  %offset.at = getelementptr %descriptor, ptr %descriptor, i64 0, i32 2
  %sizes = getelementptr %descriptor, ptr %descriptor, i64 0, i32 3
  %base = load ptr, ptr %base.at
  %offset = load i64, ptr %offset.at
  %skipped = mul i64 %offset, %bytes
  %first = getelementptr i8, ptr %base, i64 %skipped
  %half = insertvalue { ptr, ptr } poison, ptr %first, 0
  %both = insertvalue { ptr, ptr } %half, ptr %sizes, 1
  ret { ptr, ptr } %both
}

; Copies each slice along the outermost of %rank dimensions.
define private void @pragmata.copy(i64 %bytes, i64 %rank, ptr %sizes, ptr %from,
                                   ptr %from.strides, ptr %to, ptr %to.strides) {
entry:
  %is.element = icmp eq i64 %rank, 0
  br i1 %is.element, label %element, label %slices

element:
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %bytes, i1 false)
  ret void

slices:
  %size = load i64, ptr %sizes
  %from.stride = load i64, ptr %from.strides
  %to.stride = load i64, ptr %to.strides
  %from.step = mul i64 %from.stride, %bytes
  %to.step = mul i64 %to.stride, %bytes
  %inner.rank = sub i64 %rank, 1
  %inner.sizes = getelementptr i64, ptr %sizes, i64 1
  %inner.from.strides = getelementptr i64, ptr %from.strides, i64 1
  %inner.to.strides = getelementptr i64, ptr %to.strides, i64 1
  br label %test

test:
  %index = phi i64 [ 0, %slices ], [ %next, %slice ]
  %source = phi ptr [ %from, %slices ], [ %next.source, %slice ]
  %target = phi ptr [ %to, %slices ], [ %next.target, %slice ]
  %more = icmp slt i64 %index, %size
  br i1 %more, label %slice, label %done

slice:
  call void @pragmata.copy(i64 %bytes, i64 %inner.rank, ptr %inner.sizes, ptr %source,
                           ptr %inner.from.strides, ptr %target, ptr %inner.to.strides)
  %next = add i64 %index, 1
  %next.source = getelementptr i8, ptr %source, i64 %from.step
  %next.target = getelementptr i8, ptr %target, i64 %to.step
  br label %test

done:
  ret void
}
