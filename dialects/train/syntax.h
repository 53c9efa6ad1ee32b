// The custom directives of both dialects' assembly formats.

#ifndef STEPC_DIALECTS_TRAIN_SYNTAX_H_
#define STEPC_DIALECTS_TRAIN_SYNTAX_H_

#include "dialects/train/dialect.h"

namespace stepc::train {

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
