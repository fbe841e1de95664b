import type { Cell, Conversation, Turn } from 'durable-ptc/testing';

const code = (account: string | undefined) => `import asyncio, json
invoices = json.loads(await list_invoices({"account": ${account}}))
amounts = [int(text) for text in await asyncio.gather(*(look({"invoice": each}) for each in invoices))]

async def settle(invoice, amount):
    return [await write({"invoice": invoice, "amount": amount}) for write in (reserve, pay, book)]

receipts = []
for start in range(0, len(invoices), 2):
    for each in await asyncio.gather(*map(settle, invoices[start : start + 2], amounts[start : start + 2])):
        receipts += each
await submit_result({"total": sum(amounts), "receipts": receipts})`;

const wasLost = ({ error, stderr }: Cell) =>
  error === 'unavailable' || /Calling tool|All variables are gone/.test(stderr);

/** Writes the script again if its container was lost. It mends no other failure, which would hide a wrong result. */
export function model({ prompt, cells }: Conversation): Turn {
  const last = cells.at(-1);
  return last && !wasLost(last) ? { text: last.stderr || 'Settled.' } : { code: code(/\d+/.exec(prompt)?.[0]) };
}
