"""A game in the manual's style, for the system named on the command line. It prints what happens when."""

import sys
from importlib import import_module

from direct.showbase.ShowBase import ShowBase
from panda3d.core import CollisionNode, CollisionPlane, CollisionRay, CollisionSphere, Plane, loadPrcFileData

loadPrcFileData("", "window-type none\naudio-library-name null")
system = import_module(sys.argv[1])
base = ShowBase()
base.cTrav = system.CollisionTraverser("game")
base.cTrav.setRespectPrevTransform(True)


def attach(parent, name, solid, bit):
    path = parent.attachNewNode(CollisionNode(name))
    path.node().addSolid(solid)
    path.node().setCollideMask(1 << bit)
    return path


hero = base.render.attachNewNode("model")
coin = CollisionSphere(2, 0, 0, 0.5)
coin.setTangible(False)
attach(base.render, "coin", coin, 0)
attach(base.render, "wall", CollisionPlane(Plane((-1, 0, 0), (5, 0, 0))), 0)
attach(base.render, "ground", CollisionPlane(Plane((0, 0, 1), (0, 0, -0.25))), 1)
pusher, floor = system.CollisionHandlerPusher(), system.CollisionHandlerFloor()
pusher.addInPattern("%fn-into-%in")
pusher.addOutPattern("%fn-out-%in")
for handler, path in [
    (pusher, attach(hero, "hero", CollisionSphere(0, 0, 0, 0.5), 0)),
    (floor, attach(hero, "feet", CollisionRay(0, 0, 1, 0, 0, -1), 1)),
]:
    handler.addCollider(path, hero)
    base.cTrav.addCollider(path, handler)


def hear(name, entry):
    print(name, entry.getIntoNodePath())
    if name == "hero-into-coin":
        entry.getIntoNodePath().removeNode()


def walk(task):
    hero.setFluidX(hero.getX() + 0.3)
    return task.cont


for event in ("hero-into-coin", "hero-out-coin", "hero-into-wall"):
    base.accept(event, hear, [event])
base.taskMgr.add(walk, sort=1)
for frame in range(20):
    base.taskMgr.step()
    print(frame, *(f"{number:.3f}" for number in hero.getPos()))
