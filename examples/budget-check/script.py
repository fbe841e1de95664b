import asyncio
import json

quarter = job_input["quarter"]
employees = json.loads(await list_employees({}))
levels = sorted({employee["level"] for employee in employees})
budgets = {level: json.loads(await get_budget({"level": level})) for level in levels}


async def check(employee: dict) -> dict:
    expenses = json.loads(await get_expenses({"employee": employee["id"], "quarter": quarter}))
    spent = sum(expense["amount"] for expense in expenses if expense["category"] == "travel")
    return {"employee": employee["id"], "budget": budgets[employee["level"]], "spent": spent}


checked = await asyncio.gather(*map(check, employees))
over = [row for row in checked if row["spent"] > row["budget"]]

await submit_result({"overBudget": over})
print(f"{len(over)} of {len(employees)} employees went over their travel budget in {quarter}.")
