export const MB = 1_000_000;

export function formatBytes(bytes: number): string {
  return `${Number((bytes / MB).toFixed(2))} MB`;
}
