import type { Cell, Conversation, Turn } from 'durable-ptc/testing';

const buildScript = (account: string | undefined) => `import asyncio, json
invoices = json.loads(await list_invoices({"account": ${account}}))
amounts = [int(text) for text in await asyncio.gather(*(get_amount({"invoice": each}) for each in invoices))]

async def settle(invoice, amount):
    return [await write({"invoice": invoice, "amount": amount}) for write in (reserve, pay, book)]

receipts = []
for start in range(0, len(invoices), 2):
    for each in await asyncio.gather(*map(settle, invoices[start : start + 2], amounts[start : start + 2])):
        receipts += each
await submit_result({"total": sum(amounts), "receipts": receipts})`;

const lostContainer = ({ error, stderr }: Cell) =>
  error === 'unavailable' || /Calling tool|All variables are gone/.test(stderr);

/** The mock model. It resends its script only after a lost container, as other retries could hide a wrong result. */
export function model({ prompt, cells }: Conversation): Turn {
  const lastCell = cells.at(-1);
  if (lastCell && !lostContainer(lastCell)) return { text: lastCell.stderr || 'Settled.' };
  return { code: buildScript(/\d+/.exec(prompt)?.[0]) };
}
