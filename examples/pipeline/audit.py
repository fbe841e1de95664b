import asyncio
import json

invoices = json.loads(await list_invoices({}))
orders = await asyncio.gather(*(get_order({"order": invoice["order"]}) for invoice in invoices))

payable, disputed = [], []
for invoice, ordered_amount in zip(invoices, map(json.loads, orders)):
    payment = {"invoice": invoice["invoice"], "amount": invoice["amount"]}
    (payable if invoice["amount"] == ordered_amount else disputed).append(payment)

await submit_result({"payable": payable, "disputed": disputed})
