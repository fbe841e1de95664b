await submit_result({'report': job_input['shop'] + ' in March'})
