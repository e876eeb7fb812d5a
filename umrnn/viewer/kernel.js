// The product of a matrix and a vector, where nearly all of the page's time goes. JavaScript has no SIMD, so this one
// loop is assembled as WebAssembly, which runs it about five times as fast.

const LANES = 4,
  FLOAT_BYTES = 4,
  VECTOR_BYTES = LANES * FLOAT_BYTES,
  UNROLLED = 4, // vectors in one turn of the inner loop
  WASM_PAGE_BYTES = 2 ** 16;

// The instructions that the loop needs, each as its bytes. Operands come before their instruction.
const wasm = {
  number: (value) => [0x80 | (value & 0x7f), value >> 7], // LEB128, below 8,192
  sized: (...bytes) => [wasm.number(bytes.flat(Infinity).length), bytes],
  get: (local) => [0x20, local],
  set: (local, value) => [value, 0x21, local],
  constant: (value) => [0x41, wasm.number(value)],
  add: (left, right) => [left, right, 0x6a],
  increase: (local, amount) => wasm.set(local, wasm.add(wasm.get(local), amount)),
  whileBelow: (local, limit, ...body) => [0x03, 0x40, body, wasm.get(local), wasm.get(limit), 0x49, 0x0d, 0, 0x0b],
  zeros: [0xfd, 0x0c, Array(VECTOR_BYTES).fill(0)],
  load: (address, offset) => [address, 0xfd, 0x00, 0, wasm.number(offset)],
  store: (address, vector) => [address, vector, 0xfd, 0x0b, 0, 0],
  addLanes: (left, right) => [left, right, 0xfd, 0xe4, 0x01],
  multiplyLanes: (left, right) => [left, right, 0xfd, 0xe6, 0x01],
};

// products(row, width, x, result, end) writes `LANES` partial sums for each row, from `result` to `end`. All are in
// bytes. It reads past each row's end, so `x` must be followed by zeros.
function assembled(memory) {
  const { sized, get, set, constant, add, increase, whileBelow, zeros, load, store, addLanes, multiplyLanes } = wasm;
  const [row, width, x, result, end, column, total] = range(7);
  const product = (n) =>
    multiplyLanes(...[row, x].map((start) => load(add(get(start), get(column)), n * VECTOR_BYTES)));
  const eachColumn = [
    set(
      total,
      addLanes(
        get(total),
        range(UNROLLED)
          .map(product)
          .reduce((left, right) => addLanes(left, right)),
      ),
    ),
    increase(column, constant(UNROLLED * VECTOR_BYTES)),
  ];
  const eachRow = [
    set(total, zeros),
    set(column, constant(0)),
    whileBelow(column, width, eachColumn),
    store(get(result), get(total)),
    increase(row, get(width)),
    increase(result, constant(VECTOR_BYTES)),
  ];
  const [I32, V128] = [0x7f, 0x7b],
    name = (text) => sized([...new TextEncoder().encode(text)]),
    section = (id, ...onlyEntry) => [id, sized(1, onlyEntry)];
  const bytes = [
    [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0], // "\0asm", version 1
    section(1, 0x60, sized(Array(5).fill(I32)), 0), // types: five integers in, and nothing out
    section(2, name("page"), name("memory"), 0x02, 0, 1), // imports
    section(3, 0), // functions, by type
    section(7, name("products"), 0x00, 0), // exports
    section(10, sized([2, [1, I32], [1, V128]], whileBelow(result, end, eachRow), 0x0b)), // code: locals, then body
  ];
  const module = new WebAssembly.Module(Uint8Array.from(bytes.flat(Infinity)));
  return new WebAssembly.Instance(module, { page: { memory } }).exports.products;
}

// Holds matrices where the loop can read them. None may have more than `longest` rows or columns.
class Kernel {
  constructor(matrices, longest) {
    const lengths = [...matrices.map(({ length }) => length), longest + UNROLLED * LANES, longest * LANES];
    const memory = new WebAssembly.Memory({ initial: Math.ceil((sum(lengths) * FLOAT_BYTES) / WASM_PAGE_BYTES) });
    const views = lengths.map(
      (length, n) => new Float32Array(memory.buffer, sum(lengths.slice(0, n)) * FLOAT_BYTES, length),
    );
    [this.x, this.partialSums] = views.splice(-2);
    views.forEach((view, n) => view.set(matrices[n]));
    this.matrices = views;
    this.products = assembled(memory);
  }

  // result = matrix x + bias, for one of `matrices`.
  affine(matrix, bias, x, result) {
    const { partialSums } = this,
      start = partialSums.byteOffset;
    this.x.set(x);
    this.x.fill(0, x.length, x.length + UNROLLED * LANES);
    this.products(
      matrix.byteOffset,
      x.length * FLOAT_BYTES,
      this.x.byteOffset,
      start,
      start + bias.length * VECTOR_BYTES,
    );
    for (let row = 0, at = 0; row < bias.length; row++, at += LANES)
      result[row] = bias[row] + partialSums[at] + partialSums[at + 1] + partialSums[at + 2] + partialSums[at + 3];
    return result;
  }
}
