import asyncio
import json
from collections import Counter, defaultdict
from collections.abc import Callable
from decimal import Decimal

spellings = json.loads(await list_suppliers({}))
payments = []
for start in range(0, len(spellings), 50):
    pages = await asyncio.gather(*(get_payments({"supplier": name}) for name in spellings[start : start + 50]))
    payments += [payment for page in pages for payment in json.loads(page, parse_float=Decimal)]
payments.sort(key=lambda payment: (payment["date"], payment["transactionNumber"]))


def supplier_of(payment: dict) -> str:
    return " ".join(payment["supplier"].casefold().split())


def grouped(key: Callable[[dict], object]) -> list[list[dict]]:
    groups = defaultdict(list)
    for payment in payments:
        groups[key(payment)].append(payment)
    return list(groups.values())


def total(group: list[dict]) -> Decimal:
    return sum((payment["amount"] for payment in group), Decimal("0.00"))


def finding(group: list[dict]) -> dict:
    first = group[0]
    transactions = sorted({payment["transactionNumber"] for payment in group})
    return {"supplier": first["supplier"], "date": first["date"], "amount": str(total([first])), "transactions": transactions}


suppliers = grouped(supplier_of)
largest = max(suppliers, key=total)
identical = [finding(group) for group in grouped(lambda payment: tuple(payment.items())) if len(group) > 1]
alike = map(finding, grouped(lambda payment: (supplier_of(payment), payment["date"], payment["amount"])))
suspects = [each for each in alike if len(each["transactions"]) > 1]

await submit_result({
    "payments": len(payments),
    "paymentsByMonth": Counter(payment["date"][:7] for payment in payments),
    "total": str(total(payments)),
    "spellings": len(spellings),
    "suppliers": len(suppliers),
    "largestSupplier": {"name": largest[0]["supplier"], "total": str(total(largest))},
    "listedTwice": identical,
    "possiblyPaidTwice": suspects,
})
print(f"Of {len(payments):,} payments, {len(identical)} listed twice and {len(suspects)} possibly paid twice.")
