from tests.stored.make import write_all

write_all()
