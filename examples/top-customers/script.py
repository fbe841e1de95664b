import asyncio
import json
from collections import defaultdict
from decimal import Decimal


async def query(sql: str, *params: str) -> list[dict]:
    return json.loads(await query_database({"sql": sql, "params": list(params)}))


def sort_by_revenue(revenues: dict) -> list[tuple]:
    return sorted(revenues.items(), key=lambda pair: (-pair[1], pair[0]))


regions = [row["region"] for row in await query("select distinct billing_country as region from invoice order by 1")]
invoices_by_region = await asyncio.gather(
    *(query("select customer_id, total from invoice where billing_country = $1", region) for region in regions)
)

by_customer, by_region = defaultdict(Decimal), defaultdict(Decimal)
for region, invoices in zip(regions, invoices_by_region):
    for invoice in invoices:
        by_customer[invoice["customer_id"]] += Decimal(invoice["total"])
        by_region[region] += Decimal(invoice["total"])

top = sort_by_revenue(by_customer)[: int(job_input["count"])]
best, best_revenue = sort_by_revenue(by_region)[0]

await submit_result({
    "topCustomers": [{"customer": customer, "revenue": str(revenue)} for customer, revenue in top],
    "bestRegion": {"region": best, "revenue": str(best_revenue)},
})
print(f"{best} is the best of {len(regions)} regions, with {best_revenue:,} of {sum(by_region.values()):,}.")
