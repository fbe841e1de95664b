import querystring from 'node:querystring';

/** Returns the part of `root` that a `$ref` points to. A `$ref` is a JSON Pointer in a URI fragment. */
export function resolveRef(root: unknown, ref: string): unknown {
  const [, ...segments] = ref.split('/');
  const keys = segments.map((segment) => querystring.unescape(segment).replaceAll('~1', '/').replaceAll('~0', '~'));
  return keys.reduce<unknown>((node, key) => Object(node)[key], root);
}
