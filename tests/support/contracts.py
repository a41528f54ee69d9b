"""Eight contracts made from one template. They differ only in party and figures."""

FEES = {
    "Alder Freight": "4,100",
    "Birch Dental": "2,750",
    "Cedar Hotels": "9,300",
    "Dunlin Foods": "1,480",
    "Egret Marine": "6,620",
    "Fulmar Energy": "8,050",
    "Gannet Books": "3,390",
    "Heron Textiles": "5,240",
}
_TEMPLATE = """This agreement is made between Northgate Services (the Supplier) and {party} (the Customer).

## Services

The Supplier shall clean and maintain the premises with reasonable care and skill, and shall provide all staff, \
materials and equipment that the work needs. The Customer shall give access at all reasonable times.

## Fees

The Customer shall pay a monthly fee of {fee} euros. Invoices are due within thirty days of their date.

## Termination

Either party may end this agreement by giving {days} days of notice in writing. Rights that have accrued survive.

## Confidentiality

Each party shall keep secret all that it learns of the business of the other, and shall use it only to perform this \
agreement. This duty does not apply to what is public, or to what a court orders to be disclosed.

## Liability

Neither party is liable for indirect loss, or for delay caused by events beyond its control. Nothing here limits \
liability for death, injury or fraud. The Supplier shall keep up insurance with a reputable insurer.
"""
CONTRACTS = {
    f"Services agreement {number}": _TEMPLATE.format(party=party, fee=fee, days=10 * number + 5)
    for number, (party, fee) in enumerate(FEES.items(), 1)
}
