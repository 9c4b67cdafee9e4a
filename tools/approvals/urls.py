from tools.approvals.api import router

urlpatterns = router.urls
