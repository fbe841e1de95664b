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


def normalize_supplier(payment: dict) -> str:
    return " ".join(payment["supplier"].casefold().split())


def group_by(key: Callable[[dict], object]) -> list[list[dict]]:
    groups = defaultdict(list)
    for payment in payments:
        groups[key(payment)].append(payment)
    return list(groups.values())


def total(group: list[dict]) -> Decimal:
    return sum((payment["amount"] for payment in group), Decimal("0.00"))


def to_finding(group: list[dict]) -> dict:
    first = group[0]
    transactions = sorted({payment["transactionNumber"] for payment in group})
    amount = str(total([first]))
    return {"supplier": first["supplier"], "date": first["date"], "amount": amount, "transactions": transactions}


suppliers = group_by(normalize_supplier)
largest = max(suppliers, key=total)
listed_twice = [to_finding(group) for group in group_by(lambda payment: tuple(payment.items())) if len(group) > 1]
similar = group_by(lambda payment: (normalize_supplier(payment), payment["date"], payment["amount"]))
paid_twice = [finding for finding in map(to_finding, similar) if len(finding["transactions"]) > 1]

await submit_result({
    "payments": len(payments),
    "paymentsByMonth": Counter(payment["date"][:7] for payment in payments),
    "total": str(total(payments)),
    "spellings": len(spellings),
    "suppliers": len(suppliers),
    "largestSupplier": {"name": largest[0]["supplier"], "total": str(total(largest))},
    "listedTwice": listed_twice,
    "possiblyPaidTwice": paid_twice,
})
print(f"Of {len(payments):,} payments, {len(listed_twice)} listed twice and {len(paid_twice)} possibly paid twice.")
