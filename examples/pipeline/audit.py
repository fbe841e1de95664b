import asyncio
import json

invoices = json.loads(await list_invoices({}))
ordered = map(json.loads, await asyncio.gather(*(get_order({"order": each["order"]}) for each in invoices)))

payable, disputed = [], []
for each, amount in zip(invoices, ordered):
    (payable if each["amount"] == amount else disputed).append({"invoice": each["invoice"], "amount": each["amount"]})

await submit_result({"payable": payable, "disputed": disputed})
