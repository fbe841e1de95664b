import { expect, test } from 'vitest';
import { z } from 'zod';
import { createMarkedPlaceholder } from '../../src/calls/dry-run.js';
import { wrapJsonSchema } from '../../src/tools/wrap-json-schema.js';

const placeholderFor = (schema) => createMarkedPlaceholder(schema, 'pay');

const Account = z.object({
  name: z.string(),
  get parent() {
    return Account.nullable();
  },
  get children() {
    return z.array(Account);
  },
  get twin() {
    return Account.optional();
  },
});

test.each(
  Object.entries({
    integers: [
      z.int(),
      z.int().positive(),
      z.int().negative(),
      z.int().min(3).multipleOf(5),
      z.int().gt(100),
      z.int32(),
    ],
    decimals: [z.number(), z.number().gt(0).lt(1), z.number().max(-0.5), z.number().multipleOf(0.01)],
    patterns: [
      /^RF-\d{6}$/,
      /^(re|ch)_[a-zA-Z0-9]+$/,
      /^[A-Z]{2}\d{2}(?: ?\w{4}){3,7}$/,
      /^\$\d+\.\d\d$/,
      /^[^a-z\d]\p{Lu}$/u,
    ].map((pattern) => z.string().regex(pattern)),
    lengths: [
      z.string().length(3),
      z.string().min(20),
      z.string().startsWith('re_').min(12),
      z.string().regex(/^\d+$/).length(8),
    ],
    formats: [z.uuid(), z.uuidv7(), z.email(), z.url(), z.ulid(), z.e164(), z.base64(), z.ipv4(), z.ipv6(), z.nanoid()],
    dates: [
      z.iso.date(),
      z.iso.datetime(),
      z.iso.datetime({ precision: 3 }),
      z.iso.time(),
      z.iso.duration(),
      z.coerce.date(),
    ],
    unions: [
      z.union([z.null(), z.int()]),
      z.enum(['paid', 'held']),
      z.discriminatedUnion('kind', [
        z.object({ kind: z.literal('card'), last4: z.string().length(4) }),
        z.object({ kind: z.literal('cash') }),
      ]),
      z.object({ a: z.string() }).and(z.object({ b: z.int() })),
    ],
    lists: [z.array(z.int()).min(2), z.array(z.string()).max(0), z.tuple([z.string(), z.int()])],
    records: [
      z.record(z.string(), z.number()),
      z.record(z.enum(['a', 'b']), z.number()),
      z.strictObject({ id: z.int() }),
    ],
    recursion: [Account, z.object({ account: Account }), z.json()],
    'anything else': [z.null(), z.boolean(), z.unknown(), z.literal(false)],
  }),
)("a dry run's placeholder matches a schema with %s", async (_, schemas: z.ZodType[]) => {
  for (const schema of schemas.flatMap((each) => [each, z.object({ field: each })])) {
    const value = await placeholderFor(schema);
    expect(schema.safeParse(value).error, JSON.stringify(value)).toBeUndefined();
  }
});

test('a placeholder has every part that a script might read, and says that it is one', async () => {
  const output = z.object({
    id: z.int(),
    at: z.date(),
    fee: z.object({ amount: z.number() }).nullable(),
    lines: z.array(z.object({ sku: z.string().optional() })),
  });
  expect(await placeholderFor(output)).toEqual({
    id: 1,
    at: '2000-01-01T00:00:00Z',
    fee: { amount: 1 },
    lines: [{ sku: 'dry-run' }],
    dry_run: true,
  });
});

test("a placeholder matches an MCP server's JSON Schema", async () => {
  const output = wrapJsonSchema({
    type: 'object',
    properties: {
      id: { type: ['null', 'integer'], minimum: 1000 },
      owner: { allOf: [{ $ref: '#/definitions/User' }] },
      due: { anyOf: [{ type: 'string', format: 'date' }, { type: 'null' }], default: null },
    },
    required: ['id', 'owner'],
    additionalProperties: false,
    definitions: { User: { properties: { name: { type: 'string' }, boss: { $ref: '#/definitions/User' } } } },
  });
  expect(await placeholderFor(output)).toEqual({ id: 1000, owner: { name: 'dry-run' }, due: '2000-01-01' });
});

test('a schema that cannot be applied gives the bare marker', async () => {
  const output = wrapJsonSchema({ type: 'object', properties: { id: { type: 'string', pattern: '(?P<id>' } } });
  expect(await placeholderFor(output)).toEqual({ dry_run: true });
});
