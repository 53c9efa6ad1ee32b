// Fused kernels, which know no target.

include "dialects/train/interfaces.td"

def Train_KernelOp : Train_Op<"kernel", [Pure, IsolatedFromAbove, SingleBlock,
                                         DeclareOpInterfaceMethods<Evaluable>]> {
  let summary = "A scalar body run at every point of an iteration space";
  let description = [{
    Each input has an index map, which says what element its argument holds at each point. For a
    `!train.table` argument the map has one more stride, in front, for the looked-up index.

    The points that differ only along the `reduce` axes form a row. `train.fold` combines a value
    over the row, and later ops may use what it gives, so one kernel can hold several passes over
    each row. A result has, in row-major order, an element for each point, or else one for each row,
    and then its value must not vary within a row. Its type may have any shape of that size.

    ```mlir
    %centered = train.kernel [8, 4] reduce [1] (%x[4, 1]) : (tensor<8x4xf32>) -> tensor<8x4xf32> {
    ^bb0(%element: f32):
      %largest = train.fold max %element : f32
      %difference = train.sub %element, %largest : f32
      train.yield %difference : f32
    }
    ```
  }];
  let arguments = (ins DenseI64ArrayAttr:$space, DenseI64ArrayAttr:$reduced,
                       Variadic<Train_Tensor>:$inputs,
                       TypedArrayAttrBase<Train_IndexMapAttr, "an array of index maps">:$maps);
  let results = (outs Variadic<Train_Tensor>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat =
      "custom<Space>($space, $reduced) custom<MappedInputs>($inputs, $maps)" # signature # " $region";
  let hasRegionVerifier = 1;
}

def Train_PositionOp : Train_Op<"position", [Pure]> {
  let summary = "In a kernel, an index map's value at the current point";
  let arguments = (ins Train_IndexMapAttr:$map);
  let results = (outs I64:$result);
  let assemblyFormat = "custom<IndexMap>($map) attr-dict";
  let hasVerifier = 1;
}

def Train_LookupOp : Train_Op<"lookup", [Pure, TypesMatchWith<
    "the result is an element of the table", "table", "result",
    "::llvm::cast<TableType>($_self).getElementType()">]> {
  let summary = "In a kernel, an element of a table; the index is clamped to its extent";
  let arguments = (ins Train_TableType:$table, I64:$index);
  let results = (outs Train_Element:$result);
  let assemblyFormat = "$table `[` $index `]` attr-dict `:` qualified(type($table))";
  let hasVerifier = 1;
}

def Train_FoldOp : Train_Op<"fold", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "In a kernel, a value combined over the current row";
  let description = [{ f16 and bf16 accumulate in f32. `max` and `min` give NaN if any value is. }];
  let arguments = (ins Train_Reduction:$reduction, Train_Element:$input);
  let results = (outs Train_Element:$result);
  let assemblyFormat = "$reduction $input attr-dict `:` type($input)";
  let hasVerifier = 1;
}

def Train_YieldOp : Train_Op<"yield", [Pure, Terminator]> {
  let summary = "Ends a region and gives its values";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let hasVerifier = 1;
}
