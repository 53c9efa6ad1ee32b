// The custom directives of both dialects' assembly formats.

#ifndef STEPC_DIALECTS_TRAIN_SYNTAX_H_
#define STEPC_DIALECTS_TRAIN_SYNTAX_H_

#include "dialects/train/dialect.h"

namespace stepc::train {

/// An integer or a float, printed as briefly as it can be read back.
mlir::ParseResult parseNumber(mlir::AsmParser& parser, mlir::FloatAttr& number);
void printNumber(mlir::AsmPrinter& printer, mlir::Operation* op, mlir::FloatAttr number);

/// `T` if the result and the operands all have that type, or else `(A, B) -> C`.
mlir::ParseResult parseSignature(mlir::AsmParser& parser, mlir::Type& result, mlir::Type& input);
mlir::ParseResult parseSignature(mlir::AsmParser& parser, mlir::Type& result, mlir::Type& lhs,
                                 mlir::Type& rhs);
void printSignature(mlir::OpAsmPrinter& printer, mlir::Operation* op, mlir::Type result,
                    mlir::Type lhs, mlir::Type rhs = nullptr);

/// `[64, 1] + 128`, where an offset of 0 is left out.
mlir::ParseResult parseIndexMap(mlir::AsmParser& parser, IndexMapAttr& map);
void printIndexMap(mlir::AsmPrinter& printer, mlir::Operation* op, IndexMapAttr map);

/// `[8, 4] reduce [1]`, where no reduced axes are left out.
mlir::ParseResult parseSpace(mlir::OpAsmParser& parser, mlir::DenseI64ArrayAttr& space,
                             mlir::DenseI64ArrayAttr& reduced);
void printSpace(mlir::OpAsmPrinter& printer, mlir::Operation* op, mlir::DenseI64ArrayAttr space,
                mlir::DenseI64ArrayAttr reduced);

/// `(%x: type, %y: type) { ... }`, which keeps the arguments' names.
mlir::ParseResult parseNamedInputs(mlir::OpAsmParser& parser, mlir::ArrayAttr& names,
                                   mlir::Region& body);
void printNamedInputs(mlir::OpAsmPrinter& printer, mlir::Operation* op, mlir::ArrayAttr names,
                      mlir::Region& body);
void nameInputs(mlir::ArrayAttr names, mlir::Region& body, mlir::OpAsmSetValueNameFn setName);

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_SYNTAX_H_
