"""The function that `evals.py` gives to the gate. Run alone, it is the limit: a bare loop over that function."""

import asyncio
import sys

from openai import AsyncOpenAI

client = AsyncOpenAI()


async def answer(prompt: str, model: str) -> str | None:
    reply = await client.chat.completions.create(model=model, messages=[{"role": "user", "content": prompt}])
    return reply.choices[0].message.content


async def bare_loop(model: str, count: int, at_once: int) -> None:
    numbers = iter(range(count))

    async def drain() -> None:
        for number in numbers:
            if "shipped" not in (await answer(f"Where is order {number}?", model) or ""):
                raise RuntimeError("The model gave another answer.")

    await asyncio.gather(*(drain() for _ in range(at_once)))


if __name__ == "__main__":
    asyncio.run(bare_loop(sys.argv[1], *map(int, sys.argv[2:])))
