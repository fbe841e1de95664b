import { randomUUID } from 'node:crypto';

/** Returns a random id in the API's format, such as `toolu_01…`. */
export const newId = (prefix: string) => `${prefix}_01${randomUUID().replaceAll('-', '').slice(-22)}`;
