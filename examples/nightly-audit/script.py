import asyncio
import json

sales, deposit = map(json.loads, await asyncio.gather(get_cash_sales(job_input), get_deposit(job_input)))
shortfall = sum(sales) - deposit

await submit_result({"sales": len(sales), "shortfall": shortfall})
print(f"{job_input['shop']} banked {shortfall} pence less than it took on {job_input['day']}.")
