import json

reference = json.loads(await transfer({"invoice": job_input["invoice"], "amount": int(job_input["amount"])}))
await submit_result(reference)
