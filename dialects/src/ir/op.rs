//! Operations.

use std::ffi::c_void;
use std::fmt::{self, Display};
use std::iter::successors;

use melior::ir::operation::{Operation, OperationRef};
use melior::ir::{Attribute, AttributeLike, Identifier, Location, Module, Type, TypeLike};
use melior::{Context, StringRef};
use mlir_sys::*;

use super::attribute::AttributeExt;
use super::ffi::{self, append, bytes_of, text_of};
use super::handles::{Block, Op, Region, Value};

/// The kind of an operation. [`crate::ops`] has a constant for each one that we know.
///
/// It holds bytes, since every test of an operation would otherwise check its name for UTF-8.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Opcode<'a>(pub(crate) &'a [u8]);

/// For the operations of a dialect that we have no definitions of.
impl<'a> From<&'a str> for Opcode<'a> {
    fn from(name: &'a str) -> Self {
        Self(name.as_bytes())
    }
}

impl Display for Opcode<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&String::from_utf8_lossy(self.0))
    }
}

impl fmt::Debug for Opcode<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

/// What an operation does to memory, and through which value if that is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect<'c> {
    Read(Option<Value<'c>>),
    Write(Option<Value<'c>>),
    Allocate(Option<Value<'c>>),
    Free(Option<Value<'c>>),
}

/// Everything that makes up a new operation.
pub struct OpState<'a, 'c> {
    pub opcode: Opcode<'a>,
    pub location: Location<'c>,
    pub operands: Vec<Value<'c>>,
    pub results: Vec<Type<'c>>,
    pub attributes: Vec<(&'a str, Attribute<'c>)>,
    pub regions: usize,
    pub successors: Vec<Block<'c>>,
}

impl Display for Op<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        unsafe { OperationRef::from_raw(self.raw) }.fmt(formatter)
    }
}

/// Identity and place.
impl<'c> Op<'c> {
    pub fn from_module(context: &'c Context, module: &'c Module<'_>) -> Self {
        Self::wrap(context, module.as_operation().to_raw()).expect("a module is an operation")
    }

    pub fn to_raw(self) -> MlirOperation {
        self.raw
    }

    /// A copy of it that stands alone, if it is a module.
    pub fn to_module(self) -> Option<Module<'c>> {
        Module::from_operation(unsafe { Operation::from_raw(mlirOperationClone(self.raw)) })
    }

    pub fn to_bytecode(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        unsafe { mlirOperationWriteBytecode(self.raw, Some(append), (&raw mut bytes).cast()) };
        bytes
    }

    pub fn name(self) -> &'c str {
        str::from_utf8(self.opcode().0).unwrap_or("")
    }

    pub fn opcode(self) -> Opcode<'c> {
        Opcode(unsafe { bytes_of(mlirIdentifierStr(mlirOperationGetName(self.raw))) })
    }

    pub fn is<'a>(self, opcode: impl Into<Opcode<'a>>) -> bool {
        self.opcode() == opcode.into()
    }

    pub fn dialect(self) -> &'c str {
        let prefix = self.opcode().0.split(|byte| *byte == b'.').next();
        str::from_utf8(prefix.unwrap_or_default()).unwrap_or("")
    }

    pub fn location(self) -> Location<'c> {
        unsafe { Location::from_raw(mlirOperationGetLocation(self.raw)) }
    }

    pub fn set_location(self, location: Location<'c>) {
        unsafe { mlirOperationSetLocation(self.raw, location.to_raw()) }
    }

    /// Runs MLIR's verifier on it and on all within it. On failure, the context has been told why.
    pub fn verify(self) -> bool {
        unsafe { mlirOperationVerify(self.raw) }
    }

    /// Gives `location` to it and to the arguments of its blocks.
    pub fn relocate(self, location: Location<'c>) {
        self.set_location(location);
        let arguments = self.blocks().into_iter().flat_map(Block::arguments);
        arguments.for_each(|argument| argument.set_location(location));
    }

    pub fn block(self) -> Block<'c> {
        Block::wrap(self.context, unsafe { mlirOperationGetBlock(self.raw) })
            .expect("the operation stands in a block")
    }

    pub fn parent(self) -> Option<Self> {
        Self::wrap(self.context, unsafe { mlirOperationGetParentOperation(self.raw) })
    }

    /// The operations around this one, closest first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |op| op.parent())
    }

    /// Whether `other` is this operation or stands within it.
    pub fn contains(self, other: Self) -> bool {
        self == other || other.ancestors().any(|ancestor| ancestor == self)
    }

    pub fn next(self) -> Option<Self> {
        Self::wrap(self.context, unsafe { mlirOperationGetNextInBlock(self.raw) })
    }

    /// The symbol that `name` means here.
    pub fn lookup(self, name: &str) -> Option<Self> {
        let name = StringRef::new(name).to_raw();
        Self::wrap(self.context, unsafe { ffi::pragmataLookupSymbol(self.raw, name) })
    }
}

/// Contents.
impl<'c> Op<'c> {
    pub fn operand_count(self) -> usize {
        unsafe { mlirOperationGetNumOperands(self.raw) as usize }
    }

    pub fn operands(self) -> Vec<Value<'c>> {
        (0..self.operand_count()).map(|index| self.operand(index)).collect()
    }

    pub fn operand(self, index: usize) -> Value<'c> {
        assert!(index < self.operand_count(), "{} has no operand {index}", self.name());
        let raw = unsafe { mlirOperationGetOperand(self.raw, index as isize) };
        Value { raw, context: self.context }
    }

    pub fn set_operand(self, index: usize, value: Value<'c>) {
        assert!(index < self.operand_count());
        unsafe { mlirOperationSetOperand(self.raw, index as isize, value.raw) }
    }

    pub fn set_operands(self, values: &[Value<'c>]) {
        let raw: Vec<_> = values.iter().map(|value| value.raw).collect();
        unsafe { mlirOperationSetOperands(self.raw, raw.len() as isize, raw.as_ptr()) }
    }

    pub fn results(self) -> Vec<Value<'c>> {
        let count = unsafe { mlirOperationGetNumResults(self.raw) };
        let result = |index| unsafe { mlirOperationGetResult(self.raw, index) };
        (0..count).filter_map(|index| Value::wrap(self.context, result(index))).collect()
    }

    pub fn result(self, index: usize) -> Value<'c> {
        assert!(index < unsafe { mlirOperationGetNumResults(self.raw) } as usize);
        Value {
            raw: unsafe { mlirOperationGetResult(self.raw, index as isize) },
            context: self.context,
        }
    }

    pub fn is_unused(self) -> bool {
        self.results().iter().all(|result| result.is_unused())
    }

    pub fn regions(self) -> Vec<Region<'c>> {
        let count = unsafe { mlirOperationGetNumRegions(self.raw) };
        let region = |index| unsafe { mlirOperationGetRegion(self.raw, index) };
        (0..count).filter_map(|index| Region::wrap(self.context, region(index))).collect()
    }

    pub fn region(self, index: usize) -> Region<'c> {
        self.regions()[index]
    }

    /// The blocks of all its regions.
    pub fn blocks(self) -> Vec<Block<'c>> {
        self.regions().into_iter().flat_map(Region::blocks).collect()
    }

    /// The entry block of its first region.
    pub fn body(self) -> Block<'c> {
        self.region(0).entry().expect("the operation has a body")
    }

    pub fn successors(self) -> Vec<Block<'c>> {
        let count = unsafe { mlirOperationGetNumSuccessors(self.raw) };
        let successor = |index| unsafe { mlirOperationGetSuccessor(self.raw, index) };
        (0..count).filter_map(|index| Block::wrap(self.context, successor(index))).collect()
    }

    pub fn set_successor(self, index: usize, block: Block<'c>) {
        unsafe { mlirOperationSetSuccessor(self.raw, index as isize, block.raw) }
    }

    /// This operation and all within it, in written order. Each is reached only in its turn, so a
    /// large module passes through the caches once. None may be added, moved or erased meanwhile.
    pub fn visit(self) -> impl Iterator<Item = Self> {
        successors(Some(self), move |op| {
            Self::wrap(self.context, unsafe { ffi::pragmataGetNextWithin(op.raw, self.raw) })
        })
    }

    /// Those of [`Self::visit`] as a list, for a caller that changes what stands where.
    pub fn walk(self) -> Vec<Self> {
        self.visit().collect()
    }

    /// The operations of [`Self::walk`] that pass `test`.
    pub fn select(self, test: impl Fn(Self) -> bool) -> Vec<Self> {
        self.visit().filter(|op| test(*op)).collect()
    }

    /// The operations of [`Self::walk`] that have `opcode`.
    pub fn find_all<'a>(self, opcode: impl Into<Opcode<'a>> + Copy) -> Vec<Self> {
        self.select(|op| op.is(opcode))
    }

    pub fn attribute(self, name: &str) -> Option<Attribute<'c>> {
        let name = StringRef::new(name).to_raw();
        unsafe { Attribute::from_option_raw(mlirOperationGetAttributeByName(self.raw, name)) }
    }

    pub fn attributes(self) -> Vec<(&'c str, Attribute<'c>)> {
        let entry = |index| unsafe {
            let named = mlirOperationGetAttribute(self.raw, index);
            Some((text_of(mlirIdentifierStr(named.name))?, Attribute::from_raw(named.attribute)))
        };
        (0..unsafe { mlirOperationGetNumAttributes(self.raw) }).filter_map(entry).collect()
    }

    pub fn has_attribute(self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    pub fn set_attribute(self, name: &str, attribute: Attribute<'c>) {
        let name = StringRef::new(name).to_raw();
        unsafe { mlirOperationSetAttributeByName(self.raw, name, attribute.to_raw()) }
    }

    pub fn remove_attribute(self, name: &str) {
        unsafe { mlirOperationRemoveAttributeByName(self.raw, StringRef::new(name).to_raw()) };
    }

    /// Moves the attribute `name` from among the discardable ones to where the operation looks for
    /// it.
    pub fn make_inherent(self, name: &str) {
        let raw = StringRef::new(name).to_raw();
        let stray = unsafe {
            Attribute::from_option_raw(mlirOperationGetDiscardableAttributeByName(self.raw, raw))
        };
        if let Some(attribute) = stray {
            unsafe { mlirOperationRemoveDiscardableAttributeByName(self.raw, raw) };
            self.set_attribute(name, attribute);
        }
    }

    pub fn symbol_name(self) -> Option<&'c str> {
        self.attribute("sym_name")?.as_str()
    }

    /// The operands in group `index` of an operation with `operandSegmentSizes`.
    pub fn segment(self, index: usize) -> Vec<Value<'c>> {
        let sizes = (self.attribute("operandSegmentSizes").and_then(|sizes| sizes.as_integers()))
            .expect("the operation groups its operands");
        let start: i64 = sizes[..index].iter().sum();
        self.operands()[start as usize..][..sizes[index] as usize].to_vec()
    }
}

/// Side effects.
impl<'c> Op<'c> {
    /// Whether neither it nor anything within it touches memory.
    pub fn is_effect_free(self) -> bool {
        unsafe { ffi::pragmataIsMemoryEffectFree(self.raw) }
    }

    pub(crate) fn is_speculatable(self) -> bool {
        unsafe { ffi::pragmataIsSpeculatable(self.raw) }
    }

    /// Whether it promises that its result fits its type as a signed number.
    pub fn has_no_signed_wrap(self) -> bool {
        unsafe { ffi::pragmataHasNoSignedWrap(self.raw) }
    }

    pub fn is_constant(self) -> bool {
        unsafe { ffi::pragmataIsConstant(self.raw) }
    }

    /// Its own effects, without those of its regions. `None` if they are unknown.
    pub fn effects(self) -> Option<Vec<Effect<'c>>> {
        unsafe extern "C" fn collect(kind: u8, value: MlirValue, data: *mut c_void) {
            unsafe { &mut *data.cast::<Vec<(u8, MlirValue)>>() }.push((kind, value));
        }
        let mut raw: Vec<(u8, MlirValue)> = Vec::new();
        let known = unsafe { ffi::pragmataGetEffects(self.raw, collect, (&raw mut raw).cast()) };
        let effect = |(kind, value)| match (kind, Value::wrap(self.context, value)) {
            (b'r', value) => Effect::Read(value),
            (b'w', value) => Effect::Write(value),
            (b'a', value) => Effect::Allocate(value),
            (_, value) => Effect::Free(value),
        };
        known.then(|| raw.into_iter().map(effect).collect())
    }
}

/// Making, moving and erasing.
impl<'c> Op<'c> {
    /// Makes an operation with empty regions in `block`, ahead of `before` or else last.
    pub fn create(state: OpState<'_, 'c>, block: Block<'c>, before: Option<Self>) -> Self {
        let context = block.context;
        let operands: Vec<_> = state.operands.iter().map(|value| value.raw).collect();
        let results: Vec<_> = state.results.iter().map(Type::to_raw).collect();
        let named = |(name, attribute): &(&str, Attribute)| unsafe {
            mlirNamedAttributeGet(Identifier::new(context, name).to_raw(), attribute.to_raw())
        };
        let attributes: Vec<_> = state.attributes.iter().map(named).collect();
        let regions: Vec<_> = (0..state.regions).map(|_| unsafe { mlirRegionCreate() }).collect();
        let successors: Vec<_> = state.successors.iter().map(|block| block.raw).collect();
        let raw = unsafe {
            let name = MlirStringRef {
                data: state.opcode.0.as_ptr().cast(),
                length: state.opcode.0.len(),
            };
            let raw = &mut mlirOperationStateGet(name, state.location.to_raw());
            mlirOperationStateAddOperands(raw, operands.len() as isize, operands.as_ptr());
            mlirOperationStateAddResults(raw, results.len() as isize, results.as_ptr());
            mlirOperationStateAddAttributes(raw, attributes.len() as isize, attributes.as_ptr());
            mlirOperationStateAddOwnedRegions(raw, regions.len() as isize, regions.as_ptr());
            mlirOperationStateAddSuccessors(raw, successors.len() as isize, successors.as_ptr());
            mlirOperationCreate(raw)
        };
        Self::insert(raw, block, before)
    }

    /// Makes a deep copy in `block`, ahead of `before` or else last.
    pub fn copy_to(self, block: Block<'c>, before: Option<Self>) -> Self {
        Self::insert(unsafe { mlirOperationClone(self.raw) }, block, before)
    }

    fn insert(raw: MlirOperation, block: Block<'c>, before: Option<Self>) -> Self {
        match before {
            Some(next) => unsafe { mlirBlockInsertOwnedOperationBefore(block.raw, next.raw, raw) },
            None => unsafe { mlirBlockAppendOwnedOperation(block.raw, raw) },
        }
        Self::wrap(block.context, raw).expect("an operation was made")
    }

    pub fn move_before(self, other: Self) {
        if self != other {
            unsafe { mlirOperationMoveBefore(self.raw, other.raw) }
        }
    }

    pub fn move_to_end(self, block: Block<'c>) {
        unsafe { ffi::pragmataMoveToEnd(self.raw, block.raw) }
    }

    /// Gives its users `values` in place of its results.
    pub fn replace_uses(self, values: &[Value<'c>]) {
        let results = self.results();
        assert_eq!(results.len(), values.len(), "replacing {}", self.name());
        for (result, value) in results.into_iter().zip(values) {
            result.replace_with(*value);
        }
    }

    /// The same, and erases it.
    pub fn replace_with(self, values: &[Value<'c>]) {
        self.replace_uses(values);
        self.erase();
    }

    pub fn erase(self) {
        assert!(self.is_unused(), "erasing {}, which is in use", self.name());
        unsafe { mlirOperationDestroy(self.raw) }
    }
}
