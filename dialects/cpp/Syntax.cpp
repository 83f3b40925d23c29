#include "Syntax.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace pragmata {
namespace {

/// Parses what may follow a value: `: type`, which defaults to index.
ParseResult parseTypeOfValue(OpAsmParser &parser, Type &type) {
  type = parser.getBuilder().getIndexType();
  return succeeded(parser.parseOptionalColon()) ? parser.parseType(type)
                                                : ParseResult(success());
}

class ClauseParser {
public:
  ClauseParser(OpAsmParser &parser, SmallVectorImpl<Operand> &values,
               SmallVectorImpl<Type> &types)
      : parser(parser), builder(parser.getBuilder()), values(values),
        types(types) {}

  ParseResult list(ArrayAttr &result) {
    return sequence(AsmParser::Delimiter::OptionalSquare, &ClauseParser::clause,
                    result);
  }

private:
  using Element = ParseResult (ClauseParser::*)(NamedAttrList &);

  ParseResult sequence(AsmParser::Delimiter delimiter, Element element,
                       ArrayAttr &result) {
    SmallVector<Attribute> elements;
    if (parser.parseCommaSeparatedList(delimiter, [&] {
          NamedAttrList fields;
          ParseResult parsed = (this->*element)(fields);
          elements.push_back(fields.getDictionary(builder.getContext()));
          return parsed;
        }))
      return failure();
    result = builder.getArrayAttr(elements);
    return success();
  }

  ParseResult clause(NamedAttrList &fields) {
    StringRef name;
    if (parser.parseOptionalKeyword(&name))
      return expected("the name of a clause");
    fields.set("name", builder.getStringAttr(name));
    ArrayAttr arguments;
    if (sequence(AsmParser::Delimiter::OptionalParen, &ClauseParser::argument,
                 arguments))
      return failure();
    if (!arguments.empty())
      fields.set("args", arguments);
    return success();
  }

  ParseResult argument(NamedAttrList &fields) {
    StringRef word;
    if (succeeded(parser.parseOptionalKeyword(&word))) {
      bool isTag = succeeded(parser.parseOptionalColon());
      fields.set(isTag ? "tag" : "value", builder.getStringAttr(word));
      if (!isTag)
        return success();
    }
    Attribute value;
    if (term(value))
      return failure();
    fields.set("value", value);
    return success();
  }

  ParseResult term(Attribute &result) {
    StringRef word = "*";
    if (succeeded(parser.parseOptionalStar()) ||
        succeeded(parser.parseOptionalKeyword(&word))) {
      result = builder.getStringAttr(word);
      return success();
    }
    if (StringAttr name; succeeded(parser.parseOptionalSymbolName(name))) {
      result = FlatSymbolRefAttr::get(name);
      return success();
    }
    Operand value;
    if (auto parsed = parser.parseOptionalOperand(value); parsed.has_value()) {
      result = builder.getUnitAttr();
      values.push_back(value);
      return failure(*parsed || parseTypeOfValue(parser, types.emplace_back()));
    }
    SMLoc start = parser.getCurrentLocation();
    APInt integer;
    auto parsed = parser.parseOptionalInteger(integer);
    if (!parsed.has_value())
      return expected("an integer, '*', a word, a @symbol or a %value");
    if (*parsed)
      return failure();
    if (!integer.isSignedIntN(64))
      return parser.emitError(start, "this integer does not fit in 64 bits");
    result = builder.getI64IntegerAttr(integer.getSExtValue());
    return success();
  }

  ParseResult expected(StringRef what) {
    return parser.emitError(parser.getCurrentLocation(), "expected ") << what;
  }

  OpAsmParser &parser;
  Builder &builder;
  SmallVectorImpl<Operand> &values;
  SmallVectorImpl<Type> &types;
};

/// Prints one argument, taking its value, if it is one, from `values`.
void printArgument(OpAsmPrinter &printer, DictionaryAttr argument,
                   ValueRange &values) {
  if (auto tag = argument.getAs<StringAttr>("tag"))
    printer << tag.getValue() << ": ";
  Attribute term = argument.get("value");
  if (auto word = dyn_cast<StringAttr>(term)) {
    printer << word.getValue();
  } else if (isa<UnitAttr>(term)) {
    printLoopName(printer, nullptr, values.front(), values.front().getType());
    values = values.drop_front();
  } else {
    printer.printAttributeWithoutType(term);
  }
}

} // namespace

ParseResult parseClauses(OpAsmParser &parser, ArrayAttr &clauses,
                         SmallVectorImpl<Operand> &values,
                         SmallVectorImpl<Type> &types) {
  return ClauseParser(parser, values, types).list(clauses);
}

void printClauses(OpAsmPrinter &printer, Operation *, ArrayAttr clauses,
                  ValueRange values, TypeRange) {
  if (clauses.empty())
    return;
  printer << " [";
  llvm::interleaveComma(
      clauses.getAsRange<DictionaryAttr>(), printer,
      [&](DictionaryAttr clause) {
        printer << clause.getAs<StringAttr>("name").getValue();
        auto arguments = clause.getAs<ArrayAttr>("args");
        if (!arguments)
          return;
        printer << '(';
        llvm::interleaveComma(arguments.getAsRange<DictionaryAttr>(), printer,
                              [&](DictionaryAttr argument) {
                                printArgument(printer, argument, values);
                              });
        printer << ')';
      });
  printer << ']';
}

ParseResult parseClauses(OpAsmParser &parser, ArrayAttr &clauses) {
  SmallVector<Operand> values;
  SmallVector<Type> types;
  if (parseClauses(parser, clauses, values, types))
    return failure();
  if (!values.empty())
    return parser.emitError(values.front().location,
                            "takes constants in its clauses, not values");
  return success();
}

void printClauses(OpAsmPrinter &printer, Operation *op, ArrayAttr clauses) {
  printClauses(printer, op, clauses, {}, {});
}

ParseResult parseLoopName(OpAsmParser &parser, Operand &value, Type &type) {
  return failure(parser.parseOperand(value) || parseTypeOfValue(parser, type));
}

void printLoopName(OpAsmPrinter &printer, Operation *, Value value, Type type) {
  printer << value;
  if (!type.isIndex())
    printer << " : " << type;
}

ParseResult parseLoopNames(OpAsmParser &parser,
                           SmallVectorImpl<Operand> &values,
                           SmallVectorImpl<Type> &types) {
  return parser.parseCommaSeparatedList([&] {
    return parseLoopName(parser, values.emplace_back(), types.emplace_back());
  });
}

void printLoopNames(OpAsmPrinter &printer, Operation *op, ValueRange values,
                    TypeRange) {
  llvm::interleaveComma(values, printer, [&](Value value) {
    printLoopName(printer, op, value, value.getType());
  });
}

ParseResult parseLoopHint(OpAsmParser &parser, std::optional<Operand> &value,
                          Type &type, ArrayAttr &clauses) {
  Operand named;
  if (auto parsed = parser.parseOptionalOperand(named); parsed.has_value()) {
    if (*parsed || parseTypeOfValue(parser, type))
      return failure();
    value = named;
  }
  return parseClauses(parser, clauses);
}

void printLoopHint(OpAsmPrinter &printer, Operation *op, Value value, Type type,
                   ArrayAttr clauses) {
  if (value) {
    printer << ' ';
    printLoopName(printer, op, value, type);
  } else if (clauses.empty()) {
    // Left bare, the hint would take the next operation's result for its loop.
    printer << " []";
  }
  printClauses(printer, op, clauses);
}

ParseResult parseResults(OpAsmParser &parser, SmallVectorImpl<Type> &types) {
  if (parser.parseOptionalArrowTypeList(types))
    return failure();
  bool goesOn = types.size() == 1 && succeeded(parser.parseOptionalComma());
  return goesOn ? parser.parseTypeList(types) : ParseResult(success());
}

void printResults(OpAsmPrinter &printer, Operation *, TypeRange types) {
  printer.printOptionalArrowTypeList(types);
}

ParseResult parseIndices(OpAsmParser &parser, SmallVectorImpl<Type> &types) {
  types.assign(parser.getNumResults(), parser.getBuilder().getIndexType());
  return success();
}

ParseResult parseWord(OpAsmParser &parser, StringAttr &word) {
  std::string text;
  if (parser.parseKeywordOrString(&text))
    return failure();
  word = parser.getBuilder().getStringAttr(text);
  return success();
}

void printWord(OpAsmPrinter &printer, Operation *, StringAttr word) {
  printer.printKeywordOrString(word.getValue());
}

} // namespace pragmata
