/** Between eforest's stored types and flechette's. */
import type * as Flechette from '@uwdata/flechette';
import type { Dtype } from '../../../runtime/dtype.js';
import { type StoredType, TIME_UNITS, type TimeUnit } from '../../rows/stored.js';
import type { Layout } from '../sheet.js';
import type { TypedColumn } from '../typed/header.js';

export type Library = typeof Flechette;

/** In the order of Arrow's own numbers for them. */
const UNITS = Object.keys(TIME_UNITS) as TimeUnit[];

const wholeType = ({ signed, bitWidth }: Flechette.IntType) => `${signed ? '' : 'u'}int${bitWidth}` as Dtype;

/** Undefined for intervals and unions. Views and runs become the plain type of their values. */
function storedTypeOf({ Type }: Library, type: Flechette.DataType): StoredType | undefined {
  const inner = (child: Flechette.DataType) => storedTypeOf({ Type } as Library, child);
  const large = [Type.LargeUtf8, Type.LargeBinary, Type.LargeList].some((id) => id === type.typeId) && {
    large: true,
  };
  const sizes = { ...large, ...('stride' in type && { length: type.stride }) };
  switch (type.typeId) {
    case Type.Null:
      return { name: 'null' };
    case Type.Bool:
      return { name: 'boolean' };
    case Type.Int:
      return { name: wholeType(type) };
    case Type.Float:
      return { name: `float${16 << type.precision}` as Dtype };
    case Type.Utf8:
    case Type.LargeUtf8:
    case Type.Utf8View:
      return { name: 'text', ...sizes };
    case Type.Binary:
    case Type.LargeBinary:
    case Type.BinaryView:
    case Type.FixedSizeBinary:
      return { name: 'binary', ...sizes };
    case Type.Decimal:
      return { name: 'decimal', precision: type.precision, scale: type.scale };
    case Type.Date:
      return { name: 'date', ...(type.unit > 0 && { large: true }) };
    case Type.Timestamp:
      return { name: 'timestamp', unit: UNITS[type.unit]!, ...(type.timezone && { zone: type.timezone }) };
    case Type.Time:
    case Type.Duration:
      return { name: type.typeId === Type.Time ? 'time' : 'duration', unit: UNITS[type.unit]! };
    case Type.Dictionary: {
      const item = inner(type.dictionary);
      return item && { name: 'category', item, index: wholeType(type.indices), ordered: type.ordered };
    }
    case Type.RunEndEncoded:
      return inner(type.children[1].type);
    case Type.List:
    case Type.LargeList:
    case Type.ListView:
    case Type.LargeListView:
    case Type.FixedSizeList: {
      const item = inner(type.children[0].type);
      return item && { name: 'list', item, ...sizes };
    }
    case Type.Struct:
    case Type.Map: {
      const { children } = (type.typeId === Type.Map ? type.children[0].type : type) as Flechette.StructType;
      const fields = children.map((child) => ({ name: child.name, type: inner(child.type)! }));
      return fields.every((field) => field.type)
        ? { name: type.typeId === Type.Map ? 'map' : 'struct', fields }
        : undefined;
    }
    default:
      return undefined;
  }
}

export const columnsOfSchema = (arrow: Library, { fields }: Flechette.Schema): TypedColumn[] =>
  fields.map(({ name, type }) => ({ name, stored: storedTypeOf(arrow, type) }));

export function arrowTypeOf(arrow: Library, type: StoredType): Flechette.DataType {
  const fieldOf = (name: string, inner: StoredType, nullable = true) =>
    arrow.field(name, arrowTypeOf(arrow, inner), nullable);
  switch (type.name) {
    case 'null':
      return arrow.nullType();
    case 'boolean':
      return arrow.bool();
    case 'text':
      return type.large ? arrow.largeUtf8() : arrow.utf8();
    case 'binary':
      return type.length
        ? arrow.fixedSizeBinary(type.length)
        : type.large
          ? arrow.largeBinary()
          : arrow.binary();
    case 'date':
      return type.large ? arrow.dateMillisecond() : arrow.dateDay();
    case 'decimal':
      return arrow.decimal(type.precision, type.scale, type.precision > 38 ? 256 : 128);
    case 'timestamp':
    case 'time':
    case 'duration':
      return arrow[type.name](UNITS.indexOf(type.unit) as 0, type.zone);
    case 'category':
      return arrow.dictionary(
        arrowTypeOf(arrow, type.item),
        arrow[type.index]() as Flechette.IntType,
        type.ordered,
      );
    case 'list': {
      const item = fieldOf('item', type.item);
      return type.length
        ? arrow.fixedSizeList(item, type.length)
        : type.large
          ? arrow.largeList(item)
          : arrow.list(item);
    }
    case 'struct':
      return arrow.struct(type.fields.map((field) => fieldOf(field.name, field.type)));
    case 'map':
      return arrow.map(fieldOf('key', type.fields[0]!.type, false), fieldOf('value', type.fields[1]!.type));
    default:
      return arrow[type.name]();
  }
}

export function tableOf(
  arrow: Library,
  { names, metadata = {} }: Layout,
  columns: Flechette.Column<unknown>[],
): Flechette.Table {
  const table = arrow.tableFromColumns(
    names.map((name, c): [string, Flechette.Column<unknown>] => [name, columns[c]!]),
  );
  table.schema.metadata = new Map(Object.entries(metadata));
  return table;
}
