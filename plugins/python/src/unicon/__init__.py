from sandbox.absent import names_of

Connection = names_of(__name__)("Connection")
