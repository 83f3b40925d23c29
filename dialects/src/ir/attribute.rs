//! Short ways to make and read melior's builtin attributes, types and locations.

use melior::Context;
use melior::ir::attribute::{
    ArrayAttribute, AttributeLike, BoolAttribute, DenseI32ArrayAttribute, DenseI64ArrayAttribute,
    DictionaryAttribute, FlatSymbolRefAttribute, IntegerAttribute, StringAttribute, TypeAttribute,
};
use melior::ir::r#type::{IntegerType, MemRefType};
use melior::ir::{Attribute, Identifier, Location, Type, TypeLike};
use mlir_sys::*;

use super::ffi::{self, text_of};

pub trait ContextExt {
    fn int_type(&self, width: u32) -> Type<'_>;
    fn index_type(&self) -> Type<'_>;
    /// `!feature.pred`.
    fn predicate_type(&self) -> Type<'_>;
    fn boolean(&self, value: bool) -> Attribute<'_>;
    /// An `i64` attribute.
    fn integer(&self, value: i64) -> Attribute<'_>;
    fn string(&self, text: &str) -> Attribute<'_>;
    fn symbol(&self, name: &str) -> Attribute<'_>;
    fn array<'c>(&'c self, elements: impl IntoIterator<Item = Attribute<'c>>) -> Attribute<'c>;
    fn dictionary<'a, 'c>(
        &'c self,
        fields: impl IntoIterator<Item = (&'a str, Attribute<'c>)>,
    ) -> Attribute<'c>;
}

impl ContextExt for Context {
    fn int_type(&self, width: u32) -> Type<'_> {
        IntegerType::new(self, width).into()
    }

    fn index_type(&self) -> Type<'_> {
        Type::index(self)
    }

    fn predicate_type(&self) -> Type<'_> {
        Type::parse(self, "!feature.pred").expect("the dialect is registered")
    }

    fn boolean(&self, value: bool) -> Attribute<'_> {
        BoolAttribute::new(self, value).into()
    }

    fn integer(&self, value: i64) -> Attribute<'_> {
        IntegerAttribute::new(self.int_type(64), value).into()
    }

    fn string(&self, text: &str) -> Attribute<'_> {
        StringAttribute::new(self, text).into()
    }

    fn symbol(&self, name: &str) -> Attribute<'_> {
        FlatSymbolRefAttribute::new(self, name).into()
    }

    fn array<'c>(&'c self, elements: impl IntoIterator<Item = Attribute<'c>>) -> Attribute<'c> {
        ArrayAttribute::new(self, &Vec::from_iter(elements)).into()
    }

    fn dictionary<'a, 'c>(
        &'c self,
        fields: impl IntoIterator<Item = (&'a str, Attribute<'c>)>,
    ) -> Attribute<'c> {
        let named = |(name, value)| (Identifier::new(self, name), value);
        DictionaryAttribute::new(self, &Vec::from_iter(fields.into_iter().map(named))).into()
    }
}

/// Each reading is `None` for an attribute of another kind.
pub trait AttributeExt<'c> {
    fn as_integer(&self) -> Option<i64>;
    /// The elements of an `array<i1>`, an `array<i32>` or an `array<i64>`.
    fn as_integers(&self) -> Option<Vec<i64>>;
    fn as_str(&self) -> Option<&'c str>;
    fn as_symbol(&self) -> Option<&'c str>;
    fn as_type(&self) -> Option<Type<'c>>;
    fn as_location(&self) -> Option<Location<'c>>;
    fn as_array(&self) -> Option<Vec<Attribute<'c>>>;
    /// Each result of an affine map as a coefficient for each input and then a constant, or `None`
    /// for a result that divides.
    fn as_linear_map(&self) -> Option<Vec<Option<Vec<i64>>>>;
    /// An affine map for each result of this one.
    fn result_maps(&self) -> Vec<Attribute<'c>>;
    /// One element of a constant vector.
    fn element_at(&self, position: &[i64]) -> Option<Attribute<'c>>;
    /// The case of an enumeration, as `max` in `#acc.reduction_operator<max>`.
    fn enum_case(&self) -> Option<String>;
    /// One entry of a dictionary.
    fn field(&self, name: &str) -> Option<Attribute<'c>>;
    /// The entries of a dictionary.
    fn fields(&self) -> Option<Vec<(&'c str, Attribute<'c>)>>;
}

/// A cast of melior's that fails prints its operand for the error, which is slow. So the test comes first.
fn cast_if<Any, Kind: TryFrom<Any>>(any: Any, is_kind: bool) -> Option<Kind> {
    is_kind.then(|| Kind::try_from(any).ok()).flatten()
}

impl<'c> AttributeExt<'c> for Attribute<'c> {
    fn as_integer(&self) -> Option<i64> {
        let integer: IntegerAttribute = cast_if(*self, self.is_integer())?;
        (self.r#type().integer_width()? <= 64).then(|| integer.value())
    }

    fn as_integers(&self) -> Option<Vec<i64>> {
        if self.is_dense_bool_array() {
            let element = |index| unsafe { mlirDenseBoolArrayGetElement(self.to_raw(), index) };
            let length = unsafe { mlirDenseArrayGetNumElements(self.to_raw()) };
            return Some((0..length).map(|index| element(index).into()).collect());
        }
        if let Some(array) = cast_if::<_, DenseI32ArrayAttribute>(*self, self.is_dense_i32_array())
        {
            return (0..array.len()).map(|index| Some(array.element(index).ok()?.into())).collect();
        }
        let array: DenseI64ArrayAttribute = cast_if(*self, self.is_dense_i64_array())?;
        (0..array.len()).map(|index| array.element(index).ok()).collect()
    }

    fn as_str(&self) -> Option<&'c str> {
        let bytes = self.is_string().then(|| unsafe { mlirStringAttrGetValue(self.to_raw()) })?;
        unsafe { text_of(bytes) }
    }

    fn as_symbol(&self) -> Option<&'c str> {
        let name = (self.is_flat_symbol_ref())
            .then(|| unsafe { mlirFlatSymbolRefAttrGetValue(self.to_raw()) })?;
        unsafe { text_of(name) }
    }

    fn as_type(&self) -> Option<Type<'c>> {
        cast_if(*self, self.is_type()).map(|it: TypeAttribute| it.value())
    }

    fn as_location(&self) -> Option<Location<'c>> {
        unsafe { mlirAttributeIsALocation(self.to_raw()) }.then(|| Location::from_attribute(*self))
    }

    fn as_array(&self) -> Option<Vec<Attribute<'c>>> {
        let array: ArrayAttribute = cast_if(*self, self.is_array())?;
        (0..array.len()).map(|index| array.element(index).ok()).collect()
    }

    fn as_linear_map(&self) -> Option<Vec<Option<Vec<i64>>>> {
        let map =
            self.is_affine_map().then(|| unsafe { mlirAffineMapAttrGetValue(self.to_raw()) })?;
        let result = |index| unsafe { linear(mlirAffineMapGetResult(map, index), map) };
        Some((0..unsafe { mlirAffineMapGetNumResults(map) }).map(result).collect())
    }

    fn result_maps(&self) -> Vec<Attribute<'c>> {
        let map = self.is_affine_map().then(|| unsafe { mlirAffineMapAttrGetValue(self.to_raw()) });
        let results = |map| {
            (0..unsafe { mlirAffineMapGetNumResults(map) }).map(move |mut index| unsafe {
                Attribute::from_raw(mlirAffineMapAttrGet(mlirAffineMapGetSubMap(
                    map, 1, &mut index,
                )))
            })
        };
        map.into_iter().flat_map(results).collect()
    }

    fn element_at(&self, position: &[i64]) -> Option<Attribute<'c>> {
        let (raw, rank) = (self.to_raw(), position.len() as isize);
        let at = position.as_ptr().cast_mut().cast();
        let is_there =
            self.is_dense_elements() && unsafe { mlirElementsAttrIsValidIndex(raw, rank, at) };
        is_there.then(|| unsafe { Attribute::from_raw(mlirElementsAttrGetValue(raw, rank, at)) })
    }

    fn enum_case(&self) -> Option<String> {
        // The C API reads no dialect's own attributes, but it does print them.
        let text = self.to_string();
        Some(text.strip_suffix('>')?.rsplit(['<', ' ']).next()?.to_owned())
    }

    fn field(&self, name: &str) -> Option<Attribute<'c>> {
        cast_if::<_, DictionaryAttribute>(*self, self.is_dictionary())?.element_by_name(name)
    }

    fn fields(&self) -> Option<Vec<(&'c str, Attribute<'c>)>> {
        let dictionary: DictionaryAttribute = cast_if(*self, self.is_dictionary())?;
        let entry = |index| {
            let (name, value) = dictionary.element(index).ok()?;
            Some((unsafe { text_of(mlirIdentifierStr(name.to_raw())) }?, value))
        };
        (0..dictionary.len()).map(entry).collect()
    }
}

unsafe fn linear(expression: MlirAffineExpr, map: MlirAffineMap) -> Option<Vec<i64>> {
    unsafe {
        let inputs = mlirAffineMapGetNumInputs(map) as usize;
        let mut row = vec![0; inputs + 1];
        if mlirAffineExprIsADim(expression) {
            row[mlirAffineDimExprGetPosition(expression) as usize] = 1;
        } else if mlirAffineExprIsASymbol(expression) {
            row[(mlirAffineMapGetNumDims(map) + mlirAffineSymbolExprGetPosition(expression))
                as usize] = 1;
        } else if mlirAffineExprIsAConstant(expression) {
            row[inputs] = mlirAffineConstantExprGetValue(expression);
        } else {
            let left = linear(mlirAffineBinaryOpExprGetLHS(expression), map)?;
            let right = mlirAffineBinaryOpExprGetRHS(expression);
            if mlirAffineExprIsAAdd(expression) {
                let pairs = left.into_iter().zip(linear(right, map)?);
                return pairs.map(|(a, b)| a.checked_add(b)).collect();
            }
            let is_scaled = mlirAffineExprIsAMul(expression) && mlirAffineExprIsAConstant(right);
            let factor = is_scaled.then(|| mlirAffineConstantExprGetValue(right))?;
            return left.into_iter().map(|each| each.checked_mul(factor)).collect();
        }
        Some(row)
    }
}

pub trait TypeExt<'c> {
    /// The width of a signless integer, or of an index on the targets that we compile for.
    fn integer_width(&self) -> Option<u32>;
    /// The type of the elements of a memref, a vector or a tensor, or else the type itself.
    fn element_or_self(&self) -> Type<'c>;
    fn as_memref(&self) -> Option<MemRefType<'c>>;
    /// The sizes of a ranked memref or tensor, or of a vector, each `None` if dynamic.
    fn shape(&self) -> Option<Vec<Option<i64>>>;
    /// Whether it is a memref whose layout is a matter of strides and an offset.
    fn is_strided(&self) -> bool;
    /// Whether it is a memref with the default layout.
    fn is_dense(&self) -> bool;
    /// Whether it is a memref or a pointer.
    fn refers_to_memory(&self) -> bool;
    fn is_predicate(&self) -> bool;
    /// The element type and the length of an `!llvm.array`.
    fn as_llvm_array(&self) -> Option<(Type<'c>, i64)>;
    /// The members of an `!llvm.struct`.
    fn as_llvm_struct(&self) -> Option<Vec<Type<'c>>>;
    /// The type of each half of a complex number.
    fn as_complex(&self) -> Option<Type<'c>>;
}

impl<'c> TypeExt<'c> for Type<'c> {
    fn integer_width(&self) -> Option<u32> {
        match cast_if::<_, IntegerType>(*self, self.is_integer()) {
            Some(integer) => integer.is_signless().then(|| integer.width()),
            None => self.is_index().then_some(64),
        }
    }

    fn element_or_self(&self) -> Type<'c> {
        match self.is_shaped() {
            true => unsafe { Type::from_raw(mlirShapedTypeGetElementType(self.to_raw())) },
            false => *self,
        }
    }

    fn as_memref(&self) -> Option<MemRefType<'c>> {
        cast_if(*self, self.is_mem_ref())
    }

    fn shape(&self) -> Option<Vec<Option<i64>>> {
        let raw = self.to_raw();
        let size = |dimension| Some(unsafe { mlirShapedTypeGetDimSize(raw, dimension as isize) });
        (self.is_mem_ref() || self.is_ranked_tensor() || self.is_vector()).then(|| {
            let rank = unsafe { mlirShapedTypeGetRank(raw) };
            (0..rank).map(|dimension| size(dimension).filter(|size| *size >= 0)).collect()
        })
    }

    fn is_dense(&self) -> bool {
        let is_identity = |map: Attribute| unsafe {
            mlirAffineMapIsIdentity(mlirAffineMapAttrGetValue(map.to_raw()))
        };
        self.as_memref().is_some_and(|ty| ty.layout().is_affine_map() && is_identity(ty.layout()))
    }

    fn is_strided(&self) -> bool {
        unsafe { ffi::pragmataIsStrided(self.to_raw()) }
    }

    fn refers_to_memory(&self) -> bool {
        self.is_mem_ref() || self.is_unranked_mem_ref() || self.is_llvm_pointer_type()
    }

    fn is_predicate(&self) -> bool {
        unsafe { ffi::pragmataTypeIsAPredicate(self.to_raw()) }
    }

    fn as_llvm_array(&self) -> Option<(Type<'c>, i64)> {
        let length = unsafe { ffi::pragmataGetArrayLength(self.to_raw()) };
        let element = || unsafe { Type::from_raw(mlirLLVMArrayTypeGetElementType(self.to_raw())) };
        (length >= 0).then(|| (element(), length))
    }

    fn as_llvm_struct(&self) -> Option<Vec<Type<'c>>> {
        let raw = self.to_raw();
        let member =
            |index| unsafe { Type::from_raw(mlirLLVMStructTypeGetElementType(raw, index)) };
        let count = || unsafe { mlirLLVMStructTypeGetNumElementTypes(raw) };
        self.is_llvm_struct_type().then(|| (0..count()).map(member).collect())
    }

    fn as_complex(&self) -> Option<Type<'c>> {
        let half = || unsafe { Type::from_raw(mlirComplexTypeGetElementType(self.to_raw())) };
        self.is_complex().then(half)
    }
}

/// A *mark* is a named attribute wrapped around a location. Upstream's conversions drop an
/// operation's attributes but hand its location on, so a mark reaches whatever it becomes.
pub trait LocationExt<'c>: Sized {
    fn with_mark(self, context: &'c Context, name: &str, mark: Attribute<'c>) -> Self;
    fn marks(self, name: &str) -> Vec<Attribute<'c>>;
    fn without_marks(self) -> Self;
    /// The file, line and column that it stands for.
    fn position(self) -> Option<(String, usize, usize)>;
}

const MARK: &str = "pragmata.mark";

/// The marks of the outermost layer of `location`, and what lies beneath them.
fn unwrap_mark(location: Location<'_>) -> Option<(Attribute<'_>, Location<'_>)> {
    let metadata = (location.is_fused() && location.fused_num_locations() == 1)
        .then(|| unsafe { mlirLocationFusedGetMetadata(location.to_raw()) })?;
    let marks = unsafe { Attribute::from_option_raw(metadata) }?.field(MARK)?;
    Some((marks, location.fused_location(0)))
}

impl<'c> LocationExt<'c> for Location<'c> {
    fn with_mark(self, context: &'c Context, name: &str, mark: Attribute<'c>) -> Self {
        let metadata = context.dictionary([(MARK, context.dictionary([(name, mark)]))]);
        Location::fused(context, &[self], metadata)
    }

    fn marks(self, name: &str) -> Vec<Attribute<'c>> {
        std::iter::successors(unwrap_mark(self), |(_, inner)| unwrap_mark(*inner))
            .filter_map(|(marks, _)| marks.field(name))
            .collect()
    }

    fn without_marks(self) -> Self {
        unwrap_mark(self).map_or(self, |(_, inner)| inner.without_marks())
    }

    fn position(self) -> Option<(String, usize, usize)> {
        if self.is_file_line_col_range() {
            let file = self.file_line_col_range_filename();
            Some((
                unsafe { text_of(mlirIdentifierStr(file.to_raw())) }?.to_owned(),
                self.file_line_col_range_start_line(),
                self.file_line_col_range_start_column(),
            ))
        } else if self.is_fused() {
            (0..self.fused_num_locations()).find_map(|index| self.fused_location(index).position())
        } else if self.is_call_site() {
            self.call_site_callee().position()
        } else if self.is_name() {
            self.name_child_location().position()
        } else {
            None
        }
    }
}
